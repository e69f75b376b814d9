require [
    "copy", "environment", "imapsieve", "regex", "special-use", "variables",
    "vnd.dovecot.imapsieve", "vnd.dovecot.pipe"
];

# Folders are known by their special-use flag, or by the names that mail clients give them. Add yours, in lower case.
set "junk" "^(inbox[./])?(junk|junk[ -]?e?-?mail|spam|bulk mail)([./]|$)";
set "neutral" "^(inbox[./])?(trash|bin|deleted( items| messages)?|drafts|sent( items| mail| messages)?)([./]|$)";

if environment :matches "imap.user" "*" { set "user" "${1}"; }
if environment :matches "imap.mailbox" "*" { set "to" "${1}"; set :lower "name" "${1}"; }

if anyof (string :regex "${name}" "${junk}", specialuse_exists "${to}" "\\Junk") {
    pipe :copy "hamwise-learn" ["spam", "${user}"];
} elsif anyof (
    string :regex "${name}" "${neutral}",
    specialuse_exists "${to}" "\\Trash", specialuse_exists "${to}" "\\Drafts", specialuse_exists "${to}" "\\Sent"
) {
    # Deleting spam does not make it ham.
    stop;
} elsif environment :is "imap.cause" "APPEND" {
    # Clients such as mbsync move by uploading anew, so only the stamp or a lesson tells that it was in Junk.
    if header :matches "X-Hamwise" "spam;*" {
        pipe :copy "hamwise-learn" ["ham", "${user}"];
    } else {
        pipe :copy "hamwise-learn" ["ham-if-taught", "${user}"];
    }
} elsif environment :matches "vnd.dovecot.mailbox-from" "*" {
    set "from" "${1}";
    set :lower "name" "${1}";
    if anyof (string :regex "${name}" "${junk}", specialuse_exists "${from}" "\\Junk") {
        pipe :copy "hamwise-learn" ["ham", "${user}"];
    }
}
