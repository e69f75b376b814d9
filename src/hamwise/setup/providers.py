"""The big providers: their servers, and how to sign in to each."""

from typing import NamedTuple

from hamwise.accounts.oauth import Authority


class Server(NamedTuple):
    """The fields are settings of an account."""

    host: str
    port: int = 993
    starttls: bool = False
    no_tls: bool = False


class Provider(NamedTuple):
    name: str
    server: Server
    domains: str  # with spaces between
    exchangers: str  # the domains of the MX hosts of those who bring a domain of their own
    password_steps: tuple[str, ...]  # none, if it takes no password
    oauth: str | None = None
    switch_on: str = ""  # how to turn IMAP on, where it begins off
    login: str = ""  # what to log in with, where an address at a domain of one's own will not do


AUTHORITIES = {
    "google": Authority(
        "google",
        token_url="https://oauth2.googleapis.com/token",
        authorisation_url="https://accounts.google.com/o/oauth2/v2/auth",
        scope="https://mail.google.com/",
    ),
    "microsoft": Authority(
        "microsoft",
        token_url="https://login.microsoftonline.com/common/oauth2/v2.0/token",
        device_url="https://login.microsoftonline.com/common/oauth2/v2.0/devicecode",
        authorisation_url="https://login.microsoftonline.com/common/oauth2/v2.0/authorize",
        scope="https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
    ),
}
CLIENT_STEPS = {
    "google": (
        "Make a project at https://console.cloud.google.com/projectcreate",
        "Enable the Gmail API at https://console.cloud.google.com/apis/library/gmail.googleapis.com",
        "At https://console.cloud.google.com/auth/overview choose Get started, and External as the audience.",
        "Under Audience choose Publish app, or Google will end each sign-in after 7 days.",
        "Under Clients choose Create client, of the type Desktop app. Copy its ID and its secret.",
        "When Google warns that it has not verified the app, which is your own, choose Advanced and go on.",
    ),
    "microsoft": (
        "Sign in at https://entra.microsoft.com (a personal account first needs a free Azure directory).",
        "Under App registrations choose New registration, and give it any name.",
        "As its account types choose any organizational directory and personal Microsoft accounts.",
        "As its redirect URI choose Public client/native (mobile & desktop), and enter http://localhost",
        "Under Authentication turn on Allow public client flows.",
        "Under API permissions add Microsoft Graph's delegated IMAP.AccessAsUser.All and offline_access.",
        "At work or school, have an administrator choose Grant admin consent on that page.",
        "Copy the Application (client) ID from its Overview.",
        "In Outlook.com's settings, under Mail, then Forwarding and IMAP, let devices and apps use IMAP.",
    ),
}

PROVIDERS = (
    Provider(
        "Gmail",
        Server("imap.gmail.com"),
        "gmail.com googlemail.com",
        "google.com googlemail.com",
        (
            "Turn on 2-Step Verification at https://myaccount.google.com/security",
            "Make an app password at https://myaccount.google.com/apppasswords",
            "If your administrator forbids those, run this again with --oauth google.",
        ),
        "google",
    ),
    Provider(
        "Outlook",
        Server("outlook.office365.com"),
        "outlook.com hotmail.com live.com msn.com hotmail.co.uk hotmail.de hotmail.es hotmail.fr hotmail.it "
        "live.co.uk live.de live.fr live.nl outlook.de outlook.es outlook.fr",
        "outlook.com mx.microsoft",
        (),
        "microsoft",
    ),
    Provider(
        "Yahoo",
        Server("imap.mail.yahoo.com"),
        "yahoo.com ymail.com rocketmail.com yahoo.ca yahoo.co.uk yahoo.de yahoo.es yahoo.fr yahoo.it",
        "",  # its exchangers serve other brands too, whose servers differ
        ("Open https://login.yahoo.com/account/security", "Choose to create an app password, and name it hamwise."),
    ),
    Provider(
        "AOL",
        Server("imap.aol.com"),
        "aol.com aim.com",
        "",
        ("Open https://login.aol.com/account/security", "Choose to create an app password, and name it hamwise."),
    ),
    Provider(
        "iCloud",
        Server("imap.mail.me.com"),
        "icloud.com me.com mac.com",
        "icloud.com",
        (
            "Sign in at https://account.apple.com",
            "Under Sign-In and Security choose App-Specific Passwords, and make one.",
        ),
        login="your iCloud address, which ends in icloud.com, me.com or mac.com",
    ),
    Provider(
        "Fastmail",
        Server("imap.fastmail.com"),
        "fastmail.com fastmail.fm",
        "messagingengine.com",
        (
            "In Fastmail open Settings, then Privacy & Security, then Manage app passwords and access.",
            "Make a new app password with access to Mail.",
        ),
    ),
    *(
        Provider(
            name,
            Server(host),
            domains,
            "",
            ("Use your usual password or, with two-step sign-in, an app password.",),
            switch_on=f"In {name}'s web mail, open the settings, then POP3 & IMAP, and allow access by IMAP.",
        )
        for name, host, domains in (
            ("GMX", "imap.gmx.net", "gmx.net gmx.de gmx.at gmx.ch"),
            ("GMX", "imap.gmx.com", "gmx.com gmx.us gmx.co.uk gmx.fr gmx.es"),
            ("WEB.DE", "imap.web.de", "web.de"),
        )
    ),
    Provider(
        "Zoho",
        Server("imap.zoho.com"),
        "zoho.com zohomail.com",
        "",  # the server of a domain of one's own depends on its region and its plan
        ("Use your usual password or, with two-step sign-in, an app password.",),
        switch_on="In Zoho Mail's settings, under Mail Accounts, turn on IMAP Access.",
    ),
    *(
        Provider(
            name,
            Server(host),
            domains,
            "",
            ("Use the authorisation code that it then gives you, not your usual password.",),
            switch_on=f"In {name}'s web mail, open the settings, and turn on the IMAP/SMTP service.",
        )
        for name, host, domains in (
            ("QQ", "imap.qq.com", "qq.com foxmail.com"),
            ("NetEase", "imap.163.com", "163.com"),
            ("NetEase", "imap.126.com", "126.com"),
        )
    ),
    Provider(
        "Proton Mail Bridge",
        Server("127.0.0.1", 1143, no_tls=True),
        "proton.me protonmail.com protonmail.ch pm.me",
        "protonmail.ch",
        (
            "Install Proton Mail Bridge from https://proton.me/mail/bridge and sign in to it.",
            "Copy the IMAP password that it shows under Mailbox details.",
        ),
    ),
)


def login_wanted(provider: Provider | None, address: str) -> str:
    """What to log in with, if this address will not do."""
    _, at, domain = address.lower().rpartition("@")
    return provider.login if provider and at and domain not in provider.domains.split() else ""


def provider_of_domain(domain: str) -> Provider | None:
    return next((provider for provider in PROVIDERS if domain in provider.domains.split()), None)


def provider_of_exchanger(host: str) -> Provider | None:
    return next(
        (provider for provider in PROVIDERS for end in provider.exchangers.split() if f".{host}".endswith(f".{end}")),
        None,
    )


def provider_of_server(host: str, port: int | None) -> Provider | None:
    """A provider's other names for its server, such as imap-mail.outlook.com, lie under its exchangers' domains."""
    usual = (provider for provider in PROVIDERS if provider.server[:2] == (host.lower(), port or 993))
    return next(usual, None) or provider_of_exchanger(host.lower())
