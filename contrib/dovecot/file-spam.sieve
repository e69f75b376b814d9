require ["fileinto", "mailbox"];

if header :matches "X-Hamwise" "spam;*" {
    fileinto :create "Junk";
    stop;
}
