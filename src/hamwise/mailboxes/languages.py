"""What mail services and clients call the standard folders. Takeout's labels are often the singular."""

# For each language, a line for each role, with commas between the names.
NAMES = {
    "English": """
        inbox: inbox
        junk: junk, junk mail, junk email, spam, spam mail, spambox, bulk, bulk mail, caughtspam, probably spam
        trash: trash, trash can, bin, deleted
        trash: deleted items, deleted messages, deleted mail, recycle bin, wastebasket
        blocked: blocked, blocked senders
        drafts: drafts, draft, templates, outbox, unsent messages, postponed
        sent: sent, sent items, sent mail, sent messages
        archive: archive, archives, archived, all mail""",
    "Arabic": """
        inbox: البريد الوارد, الوارد, علبة الوارد
        junk: الرسائل غير المرغوب فيها, البريد غير الهام, غير المرغوب, البريد العشوائي, رسائل غير مرغوب فيها
        trash: المهملات, العناصر المحذوفة, سلة المهملات, المحذوفات
        drafts: المسودات, مسودة, المسودة, علبة الصادر
        sent: البريد المرسل, المرسل, المرسلة, مرسل, مرسلة, تم الإرسال, العناصر المرسلة, الرسائل المرسلة
        archive: الأرشيف, أرشيف, مؤرشف, مؤرشفة, تمت الأرشفة, كل البريد""",
    "Bulgarian": """
        inbox: входяща поща, вх. поща, входящи
        junk: спам, нежелана поща
        trash: кошче, изтрити, изтрити елементи
        drafts: чернови, чернова, изходящи
        sent: изпратени, изпратено, изпратена поща, изпратени елементи
        archive: архив, архивирани, архивирано, цялата поща""",
    "Catalan": """
        inbox: safata d'entrada
        junk: correu brossa, brossa
        trash: paperera, elements suprimits
        drafts: esborranys, esborrany, safata de sortida
        sent: enviats, enviat, elements enviats, correu enviat
        archive: arxiu, arxivats, arxivat, tots els missatges""",
    "Chinese": """
        inbox: 收件箱, 收件匣, 收件夾
        junk: 垃圾邮件, 垃圾郵件, 垃圾箱, 垃圾信件
        trash: 已删除, 已删除邮件, 废纸篓, 回收站, 垃圾桶, 刪除的郵件, 已刪除
        drafts: 草稿, 草稿箱, 草稿匣, 发件箱, 寄件匣
        sent: 已发送, 已发送邮件, 已发邮件, 寄件備份, 已傳送, 已寄出, 已寄郵件
        archive: 归档, 已归档, 存档, 所有邮件, 封存, 已封存, 所有郵件""",
    "Czech": """
        inbox: doručená pošta, doručené
        junk: nevyžádaná pošta, nevyžádaná
        trash: koš, odstraněná pošta
        drafts: koncepty, koncept, pošta k odeslání
        sent: odeslané, odesláno, odeslaná pošta
        archive: archiv, archivováno, archivované, všechny zprávy""",
    "Danish": """
        inbox: indbakke
        junk: uønsket mail, uønsket e-mail, uønsket post
        trash: papirkurv, slettet post
        drafts: kladder, kladde, udkast, udbakke
        sent: sendt, sendte, sendt post, sendte mails, sendte e-mails
        archive: arkiv, arkiveret, alle mails""",
    "Dutch": """
        inbox: postvak in
        junk: ongewenste e-mail, ongewenst, ongewenste berichten, reclame
        trash: prullenbak, prullenmand, verwijderde items
        drafts: concepten, concept, postvak uit
        sent: verzonden, verzonden items, verzonden berichten
        archive: archief, gearchiveerd, alle e-mail, alle berichten""",
    "Finnish": """
        inbox: postilaatikko, saapuneet
        junk: roskaposti
        trash: roskakori, poistetut
        drafts: luonnokset, luonnos, lähtevät
        sent: lähetetyt, lähetetty, lähetetyt viestit
        archive: arkisto, arkistoitu, arkistoidut, kaikki viestit""",
    "French": """
        inbox: boîte de réception, courrier entrant
        junk: indésirables, courrier indésirable, courriers indésirables
        junk: éléments indésirables, pourriel, pourriels
        trash: corbeille, éléments supprimés, messages supprimés
        drafts: brouillons, brouillon, modèles, boîte d'envoi
        sent: envoyés, envoyé, éléments envoyés, messages envoyés
        archive: archivés, archivé, tous les messages""",
    "German": """
        inbox: posteingang
        junk: spamverdacht, unerwünscht, werbung
        trash: papierkorb, gelöscht, gelöschte elemente, gelöschte objekte, gelöschte nachrichten
        drafts: entwürfe, entwurf, vorlagen, postausgang
        sent: gesendet, gesendete elemente, gesendete objekte, gesendete nachrichten
        archive: archiv, archiviert, alle nachrichten""",
    "Greek": """
        inbox: εισερχόμενα
        junk: ανεπιθύμητα, ανεπιθύμητη αλληλογραφία
        trash: κάδος απορριμμάτων, κάδος, απορρίμματα, διαγραμμένα
        drafts: πρόχειρα, πρόχειρο, προσχέδια, εξερχόμενα
        sent: απεσταλμένα, απεσταλμένο, στάλθηκε, εστάλη
        archive: αρχειοθέτηση, αρχειοθετημένα, αρχειοθετήθηκε, όλα τα μηνύματα""",
    "Hebrew": """
        inbox: דואר נכנס, תיבת דואר נכנס
        junk: ספאם, דואר זבל
        trash: אשפה, פריטים שנמחקו
        drafts: טיוטות, טיוטה
        sent: נשלח, נשלחו, דואר יוצא, פריטים שנשלחו, דואר שנשלח
        archive: ארכיון, בארכיון, הועבר לארכיון, כל הדואר""",
    "Hungarian": """
        inbox: beérkező levelek, beérkezett üzenetek
        junk: levélszemét
        trash: kuka, törölt elemek
        drafts: piszkozatok, piszkozat, postázandó üzenetek
        sent: elküldött, elküldve, elküldött elemek, elküldött levelek
        archive: archívum, archivált, archiválva, összes levél""",
    "Italian": """
        inbox: posta in arrivo
        junk: posta indesiderata, indesiderata
        trash: cestino, posta eliminata, elementi eliminati
        drafts: bozze, bozza, modelli, posta in uscita
        sent: inviati, inviato, inviata, inviate, posta inviata, messaggi inviati
        archive: archivio, archiviati, archiviato, tutti i messaggi""",
    "Japanese": """
        inbox: 受信トレイ, 受信箱
        junk: 迷惑メール
        trash: ゴミ箱, ごみ箱, 削除済みアイテム
        drafts: 下書き, 送信トレイ
        sent: 送信済み, 送信済, 送信済みメール, 送信済みアイテム, 送信済みトレイ
        archive: アーカイブ, アーカイブ済み, すべてのメール""",
    "Korean": """
        inbox: 받은편지함, 받은메일함
        junk: 스팸, 스팸함, 스팸메일함, 스팸편지함, 정크 메일
        trash: 휴지통, 지운 편지함
        drafts: 임시보관함, 초안, 보낼 편지함
        sent: 보낸편지함, 보낸메일함, 보낸 메일, 보냄, 전송됨
        archive: 보관함, 전체보관함, 보관됨, 보관처리됨""",
    "Norwegian": """
        inbox: innboks
        junk: uønsket e-post, søppelpost
        trash: papirkurv, slettede elementer
        drafts: utkast, kladd, utboks
        sent: sendt, sendte elementer, sendt e-post
        archive: arkiv, arkivert, all e-post""",
    "Polish": """
        inbox: odebrane, skrzynka odbiorcza
        junk: wiadomości-śmieci, niechciane
        trash: kosz, elementy usunięte
        drafts: kopie robocze, wersje robocze, wersja robocza, szkice, skrzynka nadawcza
        sent: wysłane, wysłano, elementy wysłane
        archive: archiwum, zarchiwizowane, wszystkie""",
    "Portuguese": """
        inbox: caixa de entrada
        junk: lixo eletrônico, lixo electrónico, e-mail de lixo
        trash: lixeira, lixo, caixote do lixo, itens excluídos, itens eliminados
        drafts: rascunhos, rascunho, caixa de saída
        sent: enviados, enviado, enviadas, enviada
        sent: itens enviados, e-mails enviados, correio enviado, mensagens enviadas
        archive: arquivo, arquivados, arquivado, arquivadas, todos os e-mails, todo o correio""",
    "Romanian": """
        inbox: mesaje primite, primite
        junk: e-mail nedorit
        trash: coș de gunoi, elemente șterse
        drafts: ciorne, ciornă, schițe, mesaje nefinalizate, mesaj nefinalizat
        sent: trimise, trimis, mesaje trimise, elemente trimise
        archive: arhivă, arhivate, arhivat, toate mesajele""",
    "Russian": """
        inbox: входящие
        junk: спам, нежелательная почта
        trash: корзина, удаленные
        drafts: черновики, черновик, исходящие, шаблоны
        sent: отправленные, отправлено, отправленная почта
        archive: архив, архивировано, в архиве, вся почта""",
    "Slovak": """
        inbox: doručená pošta, doručené
        junk: nevyžiadaná pošta
        trash: kôš, odstránené položky
        drafts: koncepty, pošta na odoslanie
        sent: odoslané, odoslaná pošta
        archive: archív, archivované, všetky správy""",
    "Spanish": """
        inbox: recibidos, bandeja de entrada
        junk: correo no deseado, no deseado, correo basura
        trash: papelera, elementos eliminados, eliminados
        drafts: borradores, borrador, plantillas, bandeja de salida
        sent: enviados, enviado, elementos enviados, correo enviado, mensajes enviados
        archive: archivo, archivados, archivado, todos""",
    "Swedish": """
        inbox: inkorg, inkorgen
        junk: skräppost, skräp
        trash: papperskorg, papperskorgen, borttagna objekt, borttaget
        drafts: utkast, utkorgen
        sent: skickat, skickade, skickade objekt, skickade meddelanden
        archive: arkiv, arkiverat, arkiverade, alla mail""",
    "Thai": """
        inbox: กล่องจดหมาย, กล่องขาเข้า
        junk: จดหมายขยะ, สแปม, อีเมลขยะ
        trash: ถังขยะ, รายการที่ถูกลบ
        drafts: ร่างจดหมาย, แบบร่าง, ฉบับร่าง, ร่าง, กล่องขาออก
        sent: ส่งแล้ว, จดหมายที่ส่งแล้ว, รายการที่ถูกส่ง, รายการที่ส่ง
        archive: เก็บถาวร, เก็บถาวรแล้ว, เก็บแล้ว, จดหมายทั้งหมด, อีเมลทั้งหมด""",
    "Turkish": """
        inbox: gelen kutusu
        junk: gereksiz, gereksiz e-posta, önemsiz e-posta, istenmeyen
        trash: çöp kutusu, çöp, silinmiş öğeler
        drafts: taslaklar, taslak, giden kutusu
        sent: gönderildi, gönderilen, gönderilenler, gönderilmiş, gönderilmiş öğeler, gönderilmiş postalar
        archive: arşiv, arşivlendi, arşivlenmiş, tüm postalar""",
    "Ukrainian": """
        inbox: вхідні
        junk: спам, небажана пошта
        trash: кошик, видалені
        drafts: чернетки, чернетка, вихідні
        sent: надіслані, надіслано, відправлені, надіслані листи
        archive: архів, заархівовано, архівовано, уся пошта""",
    "Vietnamese": """
        inbox: hộp thư đến
        junk: thư rác
        trash: thùng rác, thư đã xóa
        drafts: thư nháp, bản nháp, nháp, hộp thư đi
        sent: đã gửi, thư đã gửi
        archive: lưu trữ, đã lưu trữ, tất cả thư""",
}
