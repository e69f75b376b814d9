# Use this only after file-spam.sieve, which leaves no stamp but hamwise's own.
require ["fileinto", "mailbox", "variables"];

if header :matches "X-Hamwise-Folder" "?*" {
    fileinto :create "${0}";
    stop;
}
