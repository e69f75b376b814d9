"""What a folder is for, going by its name."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Literal

Role = Literal["junk", "trash", "drafts", "sent", "archive"]

# In order of precedence: a Junk folder that was moved to Trash is trash.
_NAMES: dict[Role, str] = {
    "trash": """trash, trash can, bin, deleted, deleted items, deleted messages, deleted mail, recycle bin, wastebasket,
        papierkorb, gelöscht, gelöschte elemente, gelöschte objekte, gelöschte nachrichten, corbeille,
        éléments supprimés, messages supprimés, papelera, elementos eliminados, eliminados, paperera, cestino,
        posta eliminata, elementi eliminati, lixeira, lixo, itens excluídos, itens eliminados, prullenbak, prullenmand,
        verwijderde items, papperskorg, papperskorgen, borttagna objekt, borttaget, papirkurv, slettet post,
        slettede elementer, roskakori, poistetut, kosz, elementy usunięte, koš, kôš, odstraněná pošta, kuka,
        törölt elemek, coș de gunoi, elemente șterse, çöp kutusu, silinmiş öğeler, корзина, удаленные, кошик, видалені,
        кошче, κάδος απορριμμάτων, διαγραμμένα, אשפה, פריטים שנמחקו, المهملات, العناصر المحذوفة, ゴミ箱, ごみ箱,
        削除済みアイテム, 已删除, 已删除邮件, 废纸篓, 垃圾桶, 刪除的郵件, 휴지통, 지운 편지함, ถังขยะ, thùng rác""",
    "junk": """junk, junk mail, junk email, spam, spam mail, spambox, bulk, bulk mail, caughtspam, probably spam,
        spamverdacht, unerwünscht, werbung, indésirables, courrier indésirable, courriers indésirables,
        éléments indésirables, pourriel, pourriels, correo no deseado, no deseado, correo basura, correu brossa,
        posta indesiderata, indesiderata, lixo eletrônico, lixo electrónico, e-mail de lixo, ongewenste e-mail,
        ongewenst, ongewenste berichten, reclame, skräppost, skräp, uønsket mail, uønsket e-mail, uønsket post,
        uønsket e-post, søppelpost, roskaposti, wiadomości-śmieci, niechciane, nevyžádaná pošta, nevyžádaná,
        levélszemét, e-mail nedorit, gereksiz, gereksiz e-posta, önemsiz e-posta, istenmeyen, спам,
        нежелательная почта, небажана пошта, ανεπιθύμητα, ανεπιθύμητη αλληλογραφία, ספאם, דואר זבל,
        الرسائل غير المرغوب فيها, البريد غير الهام, 迷惑メール, 垃圾邮件, 垃圾郵件, 垃圾箱, 垃圾信件, 스팸, 스팸함,
        스팸메일함, 스팸편지함, 정크 메일, จดหมายขยะ, สแปม, อีเมลขยะ, thư rác""",
    "drafts": """drafts, draft, templates, outbox, unsent messages, postponed, entwürfe, entwurf, vorlagen, postausgang,
        brouillons, brouillon, modèles, boîte d'envoi, borradores, plantillas, bandeja de salida, bozze, modelli,
        posta in uscita, rascunhos, caixa de saída, concepten, postvak uit, utkast, kladder, luonnokset, kopie robocze,
        wersje robocze, szkice, koncepty, piszkozatok, ciorne, taslaklar, черновики, исходящие, шаблоны, чернетки,
        πρόχειρα, טיוטות, المسودات, 下書き, 送信トレイ, 草稿, 草稿箱, 发件箱, 임시보관함, ร่างจดหมาย, thư nháp""",
    "sent": """sent, sent items, sent mail, sent messages, gesendet, gesendete elemente, gesendete objekte,
        gesendete nachrichten, envoyés, éléments envoyés, messages envoyés, enviados, enviadas, elementos enviados,
        itens enviados, e-mails enviados, inviati, inviata, posta inviata, verzonden, verzonden items,
        verzonden berichten, skickat, skickade objekt, sendt, sendt post, sendte elementer, lähetetyt, wysłane,
        elementy wysłane, odeslané, odeslaná pošta, elküldött elemek, elküldött levelek, trimise, gönderilmiş öğeler,
        gönderilmiş postalar, отправленные, надіслані, απεσταλμένα, נשלח, דואר יוצא, البريد المرسل, 送信済み,
        送信済みメール, 送信済みアイテム, 已发送, 已发送邮件, 已发邮件, 寄件備份, 보낸편지함, ส่งแล้ว, đã gửi""",
    "archive": """archive, archives, archived, all mail, archiv, alle nachrichten, tous les messages, archivo, archivio,
        arquivo, archief, arkiv, arkisto, archiwum, arşiv, архив, вся почта, アーカイブ, すべてのメール, 归档, 存档,
        所有邮件, 보관함, 전체보관함""",
}


def folder_role(name: str) -> Role | None:
    """The role of one decoded folder name. Case, accents, spaces and punctuation do not matter."""
    return _roles().get(_plain(name))


def deciding_name(names: Iterable[str]) -> tuple[str, Role] | None:
    """Among nested folders or a message's labels, the one whose role takes precedence."""
    named = {role: name for name in names if (role := folder_role(name))}
    return next(((named[role], role) for role in _NAMES if role in named), None)


def role_of(names: Iterable[str]) -> Role | None:
    deciding = deciding_name(names)
    return deciding[1] if deciding else None


def folder_names(file_name: str) -> tuple[str, ...]:
    """The nested folder names that a file or directory stands for: ".Old.Ind&AOk-sirables" is two."""
    name = re.sub(r"(?i)(?:\.(?:mbox|imapmbox|mbx|sbd|directory))?(?:\.gz)?$", "", file_name, count=1)
    parts = name.split(".") if name.startswith(".") or name.upper().startswith("INBOX.") else [name]
    return tuple(re.sub(r"&([A-Za-z0-9+,]*)-", _from_modified_utf7, part) for part in parts if part)


def _from_modified_utf7(shifted: re.Match[str]) -> str:
    try:
        return f"+{shifted[1].replace(',', '/')}-".encode().decode("utf-7") if shifted[1] else "&"
    except UnicodeDecodeError:
        return shifted[0]


def _plain(name: str) -> str:
    if not name.isascii():
        import unicodedata

        name = unicodedata.normalize("NFKD", name)
    # Trailing digits go because Thunderbird numbers clashing names ("Junk-1") and people date them ("Spam 2024").
    return "".join(filter(str.isalnum, name.casefold())).rstrip("0123456789")


@cache
def _roles() -> dict[str, Role]:
    return {_plain(name): role for role, names in _NAMES.items() for name in names.split(",")}
