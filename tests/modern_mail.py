"""Model-written mail of today: people's, firms' and spammers'. Each is a function of its number alone."""

import random
from datetime import UTC, datetime, timedelta
from email.header import Header
from email.utils import format_datetime
from html import escape
from typing import NamedTuple

from hamwise import Filter

_START = datetime(2026, 1, 5, 9, tzinfo=UTC)


class Mail(NamedTuple):
    name: str
    address: str
    subject: str
    text: str
    links: tuple = ()
    pictures: tuple = ()
    parts: tuple = ("plain", "html")
    fields: tuple = ()
    day: int | None = None

    def __bytes__(self):
        name, subject = (one if one.isascii() else Header(one, "utf-8").encode() for one in (self.name, self.subject))
        header = [*self.fields, f"From: {name} <{self.address}>", "To: reader@example.org", f"Subject: {subject}"]
        if not any(field.startswith("Message-ID") for field in header):
            number = random.Random(repr(self)).getrandbits(64)
            header.append(f"Message-ID: <{number:x}@{self.address.partition('@')[2]}>")
        if self.day is not None:
            date = format_datetime(_START + timedelta(days=self.day))
            header = [f"Received: by mx.example.org with ESMTPS; {date}", *header, f"Date: {date}"]
        html = [f"<p>{escape(line)}</p>" for line in self.text.splitlines()]
        html += [f'<a href="{link}">here</a>' for link in self.links] + [f'<img src="{one}">' for one in self.pictures]
        bodies = {"plain": "\n".join([self.text, *self.links]), "html": "\n".join(html)}
        parts = [f"Content-Type: text/{part}; charset=utf-8\n\n{bodies[part]}\n" for part in self.parts]
        if len(parts) > 1:
            parts = ["--part\n".join(["Content-Type: multipart/alternative; boundary=part\n\n", *parts]) + "--part--\n"]
        return "\n".join([*header, "MIME-Version: 1.0", *parts]).encode()


def taught(ham, spam, spam_filter=None):
    spam_filter = spam_filter or Filter(":memory:")
    spam_filter.learn_many([(bytes(one), label) for mail, label in ((ham, "ham"), (spam, "spam")) for one in mail])
    return spam_filter


def junked(spam_filter, mail):
    """The share that is called spam."""
    return sum(spam_filter.classify(bytes(one)).verdict == "spam" for one in mail) / len(mail)


def some(make, count, start=0, **options):
    return [make(number, **options) for number in range(start, start + count)]


def later(make, count=20, **options):
    """From senders whom no lesson has."""
    return some(make, count, 1000, **options)


def _word(dice):
    return "".join(dice.choice("bdfgklmnprstvz") + dice.choice("aeiou") for _ in range(3))


def _sentences(dice, sentences, count):
    return "\n".join(dice.sample(sentences.strip().splitlines(), count))


_CHAT = """
Are we still on for lunch on Thursday, or has the week got away from you?
I left the ladder by the shed, so take it whenever you like.
Mum says the train gets in at six and she would love a lift.
Thanks for the photos, the children have grown so much.
I have read the draft and have only two small things to add.
The choir is moving rehearsal to the library because of the roof.
Could you bring the big pan? Ours has lost its handle.
We walked along the river and got thoroughly soaked.
Sorry for the slow answer, it has been a long week at work.
Do you remember the name of the plumber who did your kitchen?
The meeting ran late, but we agreed on the budget in the end.
Let me know what time suits and I will put it in the diary.
The tomatoes are finally ripe, come and get some this weekend.
I think the second chapter is better than the first.
"""
_OF_ACCOUNTS = """
Your order has been confirmed and your payment was received.
View your account to track your package and manage your delivery.
If you did not request this, please contact customer support.
Your membership renews automatically unless you cancel.
Use this verification code to sign in to your account.
This security code expires in ten minutes.
Shop our new collection and enjoy free shipping on every order.
Members save more with this week's exclusive offers.
Your receipt and billing details are available online.
Thank you for being a valued customer.
"""
_SMALL_PRINT = """
You are receiving this email because you subscribed. Unsubscribe or update your preferences.
All rights reserved. Privacy policy. Terms of service.
This is an automated message, please do not reply.
View this email in your browser.
"""
_LURES = """
Congratulations, you have been selected to claim a free reward.
Final notice: your cloud storage is full and your files will be deleted.
Complete a short survey and win a brand new tool kit.
Your parcel is on hold until a small fee is paid.
Doctors are stunned by this simple trick for aching joints.
Unusual activity was detected, so verify your identity immediately.
Your antivirus protection expired today and your device is at risk.
Homeowners can slash their bills under a new programme.
Hurry, only a few prizes remain.
Your unclaimed casino bonus is waiting.
"""
_HONEST = {
    "receipt": "Your receipt\nSubtotal, tax and total were charged to the card ending {}.",
    "code": "Your sign-in code\nEnter {} to finish signing in.",
    "newsletter": "This month's news, issue {}\nRead about our workshop, our makers and the autumn range.",
}
KINDS = tuple(_HONEST)
_PAGES = ("account", "help", "privacy", "terms", "settings", "stores")


def personal(number):
    dice = random.Random(f"personal {number}")
    first, last = _word(dice), _word(dice)
    text = f"Hi,\n{_sentences(dice, _CHAT, 4)}\n{first.title()}"
    address = f"{first}@{_word(dice)}.{dice.choice(('org', 'net', 'com'))}"
    parts = dice.choice([("plain",), ("plain", "html")])
    return Mail(f"{first} {last}".title(), address, " ".join(text.split()[1:5]), text, parts=parts)


def honest(number, kind=None):
    """A firm's receipt, sign-in code or newsletter."""
    dice = random.Random(f"honest {number}")
    firm, kind = _word(dice), kind or dice.choice(KINDS)
    opening = _HONEST[kind].format(dice.randrange(1000, 9999))
    text = f"{opening}\n{_sentences(dice, _OF_ACCOUNTS, 4)}\n{_sentences(dice, _SMALL_PRINT, 2)}\n{firm.title()}"
    links = tuple(f"https://www.{firm}.com/{page}" for page in _PAGES[: 1 if kind == "code" else None])
    fields = (f"List-Unsubscribe: <https://{firm}.com/leave>",) if kind == "newsletter" else ()
    logo = (f"https://www.{firm}.com/logo.png",)
    return Mail(firm.title(), f"no-reply@{firm}.com", opening.partition("\n")[0], text, links, logo, fields=fields)


def spam(number, lures=2):
    """It borrows the firms' words, adds a lure, and hides who sent it."""
    dice = random.Random(f"spam {number}")
    host = f"{_word(dice)}.{dice.choice(('shop', 'top', 'click', 'com'))}"
    site = f"{dice.choice(('http', 'https'))}://{host}"
    text = "\n".join(_sentences(dice, *one) for one in ((_LURES, lures), (_OF_ACCOUNTS, 4), (_SMALL_PRINT, 2)))
    name = f"{dice.choice(('Rewards', 'Billing', 'Delivery', 'Security'))} {dice.choice(('Desk', 'Centre', 'Office'))}"
    address = f"{dice.choice(('no-reply', 'info', _word(dice)))}@{host}"
    links, pictures = (f"{site}/{_word(dice)}",), (f"{site}/{_word(dice)}.png",)
    parts = dice.choice([("html",), ("plain", "html")])
    return Mail(name, address, " ".join(text.split()[:5]), text, links, pictures, parts)


class Language(NamedTuple):
    hotel: str
    address: str
    booking: str
    courtesies: str  # which spam and good mail share
    lures: str


LANGUAGES = {
    "Japanese": Language(
        "旅館さくら",
        "yoyaku@sakura-ryokan.jp",
        "ご予約の確認\nご予約を承りました。チェックインは午後三時からです。\n和室一部屋、朝食付きでございます。",
        """
いつもご利用いただき、誠にありがとうございます。
お客様の情報は下記よりご確認ください。
ご不明な点がございましたら、お問い合わせください。
今後ともよろしくお願い申し上げます。
お支払い方法はクレジットカードです。
""",
        """
アカウントが一時的に停止されました。
二十四時間以内に本人確認を完了してください。
不正なログインが検出されました。
ポイントの有効期限が本日で切れます。
お荷物をお届けできませんでした。
未払いの料金があり、法的措置を取ります。
""",
    ),
    "Portuguese": Language(
        "Pousada do Farol",
        "farol@pousadadofarol.pt",
        "Confirmação da reserva\nA sua reserva está confirmada para duas noites.\nO quarto tem vista para o mar.",
        """
Prezado cliente, agradecemos a sua preferência.
Consulte os seus dados na nossa página.
Em caso de dúvida, entre em contacto com a nossa equipa.
Com os melhores cumprimentos, serviço de apoio ao cliente.
O pagamento é feito com o seu cartão de crédito.
""",
        """
A sua conta foi bloqueada por motivos de segurança.
Regularize a sua dívida hoje para evitar uma multa.
Ganhou um prémio, resgate agora os seus pontos.
A sua encomenda está retida na alfândega.
Atualize a sua senha dentro de vinte e quatro horas.
Tem um empréstimo aprovado sem burocracia.
""",
    ),
}


def foreign_spam(number, language):
    dice, words = random.Random(f"foreign {number}"), LANGUAGES[language]
    text = f"{_sentences(dice, words.lures, 3)}\n{_sentences(dice, words.courtesies, 4)}"
    return spam(number + 10**6)._replace(subject=text.partition("\n")[0], text=text)


def booking(number, language):
    """Plain text, so that it has no conduct to speak for it."""
    dice, words = random.Random(f"booking {number}"), LANGUAGES[language]
    text = f"{words.booking}\n{_sentences(dice, words.courtesies, 4)}\n{words.hotel}"
    return Mail(words.hotel, words.address, text.partition("\n")[0], text, parts=("plain",))
