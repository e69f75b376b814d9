"""Which header fields are evidence: those that the sender's side is known to write, and the record of the route.

There are too many filters, providers and clients to list what they add, and each gives the label away, if only by
being there. So a field that is not known here is not read.
"""

_KNOWN = frozenset(
    b"from sender reply-to to cc bcc subject date message-id in-reply-to references comments comment keywords "
    b"received x-received received-spf authentication-results dkim-signature domainkey-signature mime-version "
    b"precedence errors-to organization organisation importance priority sensitivity user-agent auto-submitted "
    b"archived-at mailing-list mail-followup-to mail-reply-to followup-to newsgroups path feedback-id autocrypt "
    b"openpgp face expires reply-by encoding accept-language approved-by return-receipt-to bimi-selector "
    b"disposition-notification-to message-id-hash content-class x-url x-uri x-os".split()
)
_STANDARD_PREFIXES = (b"content-", b"list-", b"resent-", b"arc-", b"thread-", b"nntp-posting-", b"cfbl-")
# Of mail programs, list servers and bulk senders.
_SENDERS_PREFIXES = tuple(
    b"x-mimeole x-mime- x-mimetrack x-msmail- x-ms-has-attach x-ms-tnef- x-accept-language x-newsreader "
    b"x-enigmail x-apple-mail x-php- x-library x-operating-system x-face x-image-url x-home x-organi x-loop "
    b"x-beenthere x-mailman- x-mailing-list x-mailfrom x-message-id x-egroups- x-yahoo-profile x-list- "
    b"x-google- x-github- x-gitlab- x-bugzilla- x-jira- x-patchwork- x-auto- x-autoreply "
    b"x-authentication-warning x-authenticated- x-auth- x-apparently- x-receiver x-reply-to x-return-path "
    b"x-bulkmail x-sg- x-ses- x-mailgun- x-mandrill- x-mc-user x-pm-message- x-mj- x-sib- x-sfmc- x-msys- "
    b"x-mailin- x-hs- x-csa- x-job x-entity- x-mailid".split()
)
_SENDERS_WORDS = tuple(
    b"mailer agent priority campaign subscri customer tracking abuse complain feedback sender originat original- "
    b"source pgp gpg gnupg developer".split()
)
# Whatever else its name says, a field with one of these in it judges the message.
_VERDICT_WORDS = tuple(
    b"score verdict result status reason filter scan check class categor reputation rating level risk threat trust "
    b"whitelist blacklist allowlist blocklist rbl policy action label folder rank grade decision flag "
    b"suspic block safe senderbase".split()
)
# What is added on the way may be named like a sender's field, such as X-Barracuda-Apparent-Source-IP.
_ADDED_PREFIXES = tuple(
    # Stores and clients, then filters and providers.
    b"old- x-uid x-imap x-mailbox x-sieve x-getmail x-mozilla- x-gmail- x-gm- x-evolution x-kmail- x-claws- "
    b"x-sylpheed- x-apple-action x-hamwise x-filtered x-crm114- x-razor x-pyzor x-dcc- x-greylist x-amavis x-barracuda "
    b"x-proofpoint x-forefront- x-ms-exchange- x-ms-office365- x-yahoofiltered x-yahoo-filtered x-ymail x-icl- "
    b"x-mimecast- x-ironport x-pmx- x-sophos x-cmae- x-assp- x-popfile x-vade x-vr- x-tm-as- x-klms- x-kse- x-mdav- "
    b"x-cm- x-me- x-purgate x-toi-expurgate x-sa-exim- x-ctch- x-brightmail x-eset x-bitdefender- x-canit- "
    b"x-declude- x-mlf- x-sbrs x-zimbra-flags x-zimbra-tags x-label x-mail-scanner".split()
)
_ADDED_WORDS = (b"spam", b"junk", b"virus", b"mailscanner", b"phish", b"bayes", b"quarantine")


def is_evidence(name: bytes) -> bool:
    if name in _KNOWN:
        return True
    is_known = name.startswith(_STANDARD_PREFIXES + _SENDERS_PREFIXES) or any(word in name for word in _SENDERS_WORDS)
    is_verdict = any(word in name for word in _VERDICT_WORDS) and not name.startswith(b"arc-")
    is_added = name.startswith(_ADDED_PREFIXES) or any(word in name for word in _ADDED_WORDS)
    return is_known and not (is_verdict or is_added or name == b"content-length")
