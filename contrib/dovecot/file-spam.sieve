require [
    "editheader", "envelope", "environment", "fileinto", "mailbox", "variables",
    "vnd.dovecot.environment", "vnd.dovecot.filter"
];

# The login is also the name that moves teach.
if environment :matches "vnd.dovecot.username" "*" { set "login" "${1}"; }
if envelope :matches "to" "*" { set "address" "${1}"; }

# A stamp may be forged, or meant for all the recipients, so a message that has one is judged again for this user.
# Mail without any is the site's own, or came while hamwise was away.
if anyof (
    exists "X-Hamwise", exists "X-Hamwise-Reason", exists "X-Hamwise-Folder",
    exists "X-Spam-Flag", exists "X-Spam-Status"
) {
    deleteheader "X-Hamwise";
    deleteheader "X-Hamwise-Reason";
    deleteheader "X-Hamwise-Folder";
    deleteheader "X-Spam-Flag";
    deleteheader "X-Spam-Status";
    if allof (filter "hamwise-judge" ["${login}", "${address}"], header :matches "X-Hamwise" "spam;*") {
        fileinto :create "Junk";
        stop;
    }
}
