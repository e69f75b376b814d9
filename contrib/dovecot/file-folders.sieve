require ["fileinto", "mailbox", "variables"];

if header :matches "X-Hamwise-Folder" "?*" {
    fileinto :create "${0}";
    stop;
}
