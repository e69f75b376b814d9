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
        "Under Authentication turn on Allow public client flows.",
        "Under API permissions add Microsoft Graph's delegated IMAP.AccessAsUser.All and offline_access.",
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
