use crate::{documents, links, texts};

pub const LURE: &str = r#"From: Help desk <desk@corp.example>
Subject: =?utf-8?q?Fwd:_caf=C3=A9?=
Date: Tue, 03 Feb 2026 13:03:47 -0800
Message-ID: <1@corp.example>
Content-Type: multipart/mixed; boundary=outer

--outer

Is this real?
--outer
Content-Type: message/rfc822

From: it@lure.example
Subject: Mailbox full
Content-Type: multipart/alternative; boundary=inner

--inner
Content-Type: text/plain

Open the portal <https://lure.example/?a=1>
Or https://plain-only.example/
--inner
Content-Type: text/html
Content-Transfer-Encoding: quoted-printable

<p>Open <a href=3D"https://lure.exa=
mple/?a=3D1">the portal</a></p>
--inner--
--outer
Content-Type: application/octet-stream; name="voicemail.HTM"

<form action="https://post.example/"></form><script>draw()</script>
--outer
Content-Type: application/x-msdownload
Content-Disposition: attachment; filename="invoice.exe"
Content-Transfer-Encoding: base64

TVo=
--outer--
"#;

#[test]
fn a_forwarded_lure_is_read_with_its_attachments_and_the_rest_is_named() {
    for saved in [LURE.to_owned(), format!("\u{feff}{}", LURE.replace('\n', "\r\n"))] {
        let [mail] = &documents("saved", saved)[..] else { panic!("not one document") };
        assert_eq!(
            mail.text,
            "Fwd: café\nIs this real?\nMailbox full\nOpen the portal\nOr https://plain-only.example/"
        );
        assert_eq!(links(mail), [("https://lure.example/?a=1", "the portal"), ("https://post.example/", "")]);
        let unread = [
            "the script in voicemail.HTM (application/octet-stream)",
            "invoice.exe (application/x-msdownload)",
        ];
        assert_eq!(mail.unread, unread);
        assert_eq!(
            (&*mail.id, mail.author.as_deref()),
            ("1@corp.example", Some("Help desk <desk@corp.example>"))
        );
        assert_eq!(mail.published, "2026-02-03T21:03:47Z".parse().ok());
    }
}

#[test]
fn lines_may_end_in_a_carriage_return() {
    assert_eq!(texts("a.eml", "Subject: Hi\r\rBody\r"), ["Hi\nBody"]);
    assert_eq!(texts("pasted", "From: a@b.example\rSubject: Hi\rBody\r"), ["Hi\nBody"]);
}

#[test]
fn a_mailbox_is_split_at_envelopes_and_not_at_sentences() {
    let mbox = "From a@b.example Tue Feb  3 13:03:47 2026\nFrom: a@b.example\nSubject: One\n\n\
        From now on, patch.\n>From here too.\n\n\
        From - Tue Feb  3 13:04:00 2026\nSubject: Two\nContent-Type: text/plain; charset=shift_jis\n\
        Content-Transfer-Encoding: base64\n\nk/qWew==\n";
    assert_eq!(texts("Inbox", mbox), ["One\nFrom now on, patch.\nFrom here too.", "Two\n日本"]);
}

#[test]
fn endless_forwarding_ends_in_a_note_or_a_refusal() {
    let nested =
        |depth| "Subject: Fwd\nContent-Type: message/rfc822\n\n".repeat(depth) + "Subject: In\n\nlure";
    assert!(documents("a.eml", nested(10))[0].text.ends_with("In\nlure"));
    assert_eq!(documents("a.eml", nested(4000))[0].unread, ["a part (message/rfc822)"]);
    assert_eq!(texts("a.eml", nested(6000)), ["a.eml: not valid mail: it has more than 5000 parts"]);
}

#[test]
fn a_mail_gives_its_headers_its_attachments_and_the_message_inside_it() {
    let headers = "Authentication-Results: mx.corp.example;\n spf=pass\nAuthentication-Results: forged\n\
        Return-Path: <bounce@corp.example>\nReply-To: =?utf-8?q?Jos=C3=A9?= <jose@other.example>\n\
        To: a@corp.example\nCc: b@corp.example\nList-Unsubscribe: <mailto:x@corp.example>\n";
    let mail = documents("a.eml", format!("{headers}{LURE}")).remove(0).mail.unwrap();
    assert_eq!(mail.authentication_results, ["mx.corp.example; spf=pass", "forged"]);
    assert_eq!(mail.reply_to[0].to_string(), "José <jose@other.example>");
    assert_eq!((mail.to.len(), mail.return_path.as_deref()), (2, Some("bounce@corp.example")));
    let files: Vec<_> = mail.attachments.iter().map(|file| (&*file.name, file.has_script)).collect();
    assert_eq!(files, [("voicemail.HTM", true), ("invoice.exe", false)]);
    assert!(mail.list_unsubscribe && mail.text == "Is this real?");
    let inner = &mail.inner[0];
    assert_eq!(
        (&*inner.from[0].address, &*inner.links[0].url),
        ("it@lure.example", "https://lure.example/?a=1")
    );
}

#[test]
fn a_pasted_mail_loses_no_line_that_follows_its_headers() {
    for headers in [
        "From: IT [mailto:it@lure.example]\nSent: Friday, 8:00 AM\nSubject: Full\n",
        "Message-ID: <1>\nFrom: IT <it@lure.example>\nSubject: Full\n",
    ] {
        for body in [
            "Go to https://lure.example/ now\n\nThanks",
            "https://lure.example/\n\nThanks",
            "Link: https://lure.example/",
            "Product: Gate\nFixed in: 7.2.5\n\nThanks",
        ] {
            for ending in ["\n", "\r\n"] {
                let mail = documents("pasted", format!("{headers}{body}").replace('\n', ending)).remove(0);
                assert_eq!(mail.text, format!("Full\n{body}"));
                assert_eq!(mail.author.unwrap(), "IT <it@lure.example>");
            }
        }
    }
    let bulletin = "From: Gate PSIRT\nProduct: Gate\nDate: 3 Feb 2026\nAffected: 7.2\n  and 7.4\n\nUpgrade.";
    assert_eq!(
        texts("a.txt", bulletin),
        ["From: Gate PSIRT\nProduct: Gate\nAffected: 7.2\n  and 7.4\n\nUpgrade."]
    );
}

#[test]
fn flowed_lines_are_joined() {
    let mail =
        |options, body| format!("Subject: S\nContent-Type: text/plain; format=flowed{options}\n\n{body}");
    assert_eq!(
        texts("a.eml", mail("; DelSp=Yes", "https://a.exa \nmple/ \nb\nc")),
        ["S\nhttps://a.example/b\nc"]
    );
    assert_eq!(
        texts("a.eml", mail("", "> one \n> two \nthree\n-- \nAnn")),
        ["S\n> one two \nthree\n-- \nAnn"]
    );
}

#[test]
fn a_picture_leaves_a_mail_whole_and_a_file_that_is_not_opened_does_not() {
    for (kind, incomplete) in [("image/gif", false), ("application/x-iso9660-image", true)] {
        let mail = documents("a.eml", format!("Subject: S\nContent-Type: {kind}\n\nGIF"));
        assert_eq!((mail[0].unread.len(), mail[0].incomplete), (1, incomplete));
    }
}
