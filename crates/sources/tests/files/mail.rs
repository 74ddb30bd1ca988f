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
Content-Type: application/pdf
Content-Disposition: attachment; filename="invoice.pdf"
Content-Transfer-Encoding: base64

JVBERi0=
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
        let unread =
            ["the script in voicemail.HTM (application/octet-stream)", "invoice.pdf (application/pdf)"];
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
