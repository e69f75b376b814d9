require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables"];

# Deleting spam does not make it ham. These are the names that mail clients give their Trash.
if environment :matches "imap.mailbox" [
    "Trash", "Trash/*", "Trash.*", "INBOX?Trash", "Deleted Items", "Deleted Messages", "Junk"
] {
    stop;
}

if environment :matches "imap.user" "*" {
    pipe :copy "hamwise-learn" ["ham", "${1}"];
}
