//! The verdict that `threatsift scan` gives on a mail.

mod common;

use common::Sandbox;
use serde_json::{Value, json};

const NOTE: &str =
    "Here are the minutes of Tuesday's meeting. Tell me if I have missed anything, and see you next week.";
const ACCOUNT_LURE: &str = "We noticed unusual activity. Your account will be suspended unless you verify your identity within 24 hours.";
const WIRE_LURE: &str = "Are you available? I need you to wire a payment to a new bank account today. \
    Keep this confidential, I am in a meeting and cannot take calls.";

fn passed(domain: &str) -> String {
    format!(
        "Authentication-Results: mx.northwind.example; dkim=pass header.d={domain}; dmarc=pass header.from={domain}\n"
    )
}

fn mail(headers: &str, from: &str, body: &str) -> String {
    format!("{headers}From: {from}\nTo: Ann Lee <ann@northwind.example>\nSubject: Hello\n\n{body}\n")
}

fn with_part(from: &str, body: &str, part: &str) -> String {
    let body = format!("--b\nContent-Type: text/plain\n\n{body}\n--b\n{part}\n--b--");
    mail("Content-Type: multipart/mixed; boundary=b\n", from, &body)
}

/// The verdict on each mail, in order.
fn judge(options: &[&str], mails: &[String]) -> Vec<Value> {
    let sandbox = Sandbox::new();
    let names: Vec<String> = (0..mails.len()).map(|number| format!("{number}.eml")).collect();
    for (name, mail) in names.iter().zip(mails) {
        sandbox.write(name, mail);
    }
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    sandbox
        .run(&[&["scan"], options, &names].concat())
        .results()
        .iter()
        .map(|result| result["mail"].clone())
        .collect()
}

/// Each mail must get one of the verdicts, with a reason that holds the words.
#[track_caller]
fn assert_verdicts(options: &[&str], verdicts: &[&str], cases: &[(String, &str)]) {
    let results = judge(options, &cases.iter().map(|(mail, _)| mail.clone()).collect::<Vec<_>>());
    let is_wrong = |(result, (_, words)): &(&Value, &(String, &str))| {
        !verdicts.iter().any(|verdict| result["verdict"] == *verdict)
            || !result["reasons"].to_string().contains(words)
    };
    let wrong: Vec<_> = results.iter().zip(cases).filter(is_wrong).collect();
    assert!(results.len() == cases.len() && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_false_sender_with_a_lure_is_phishing_even_when_it_authenticates() {
    let own = passed("otter-pond.net");
    let diverted = "Reply-To: boss.private@gmail.com\n";
    let cases = [
        (mail(&own, "PayPal Service <a@otter-pond.net>", ACCOUNT_LURE), "claims paypal[.]com"),
        (mail(&own, "\"Bank of Аmerica\" <a@otter-pond.net>", ACCOUNT_LURE), "claims bankofamerica[.]com"),
        (mail(&own, "\"help@mybank.com\" <a@otter-pond.net>", ACCOUNT_LURE), "shows mybank[.]com"),
        (mail("", "Bo Chen <bo@n0rthwind.example>", WIRE_LURE), "imitates the recipient's"),
        (mail("", "Northwind IT <it@otter-pond.net>", ACCOUNT_LURE), "borrowed from"),
        (mail(diverted, "Bo Chen <bo@northwind.example>", WIRE_LURE), "answers go to"),
        (mail(&passed("gmail.com"), "Bo Chen <bo.chen.ceo@gmail.com>", WIRE_LURE), "an urgent payment"),
    ];
    assert_verdicts(&[], &["phishing"], &cases);
}

#[test]
fn the_users_own_domains_and_block_list_count_for_senders() {
    let sandbox = Sandbox::new();
    let list = sandbox.write("block.txt", "heron-marsh.net\n");
    let options = ["--own-domain", "contoso.example", "--block-list", list.to_str().unwrap()];
    let cases = [
        (mail("", "Bo <bo@cont0so.example>", NOTE), "your domain contoso[.]example"),
        (mail("", "Contoso Payroll <pay@otter-pond.net>", NOTE), "claims your domain"),
        (mail(&passed("heron-marsh.net"), "Bo <bo@heron-marsh.net>", NOTE), "block list"),
    ];
    assert_verdicts(&options, &["suspicious", "phishing"], &cases);
}

#[test]
fn lures_are_known_in_several_languages_and_honest_notes_are_not() {
    let texts = [
        "Sehr geehrter Kunde, Ihr Konto wird gesperrt, wenn Sie Ihre Identität nicht sofort verifizieren.",
        "Parabéns! Seus pontos vão expirar amanhã, resgate agora o seu prêmio.",
        "Votre colis est bloqué en douane, réglez les frais pour la livraison.",
        "My late client left an inheritance of nine million dollars, and I want you to be the beneficiary.",
        "Hallo Ann, anbei die Folien für unsere Besprechung am Donnerstag. Viele Grüße aus Hamburg.",
        "Olá Ana, a reunião de quinta foi adiada para a próxima semana. Um abraço.",
        NOTE,
    ];
    // Beside an alarm every signal is told, the weak ones too.
    let forged = "Authentication-Results: mx.northwind.example; spf=fail smtp.mailfrom=gmail.com\n";
    let results = judge(&[], &texts.map(|text| mail(forged, "Account Team <team.x@gmail.com>", text)));
    let is_lure = results.iter().map(|result| result["reasons"].to_string().contains("worded like a lure"));
    assert_eq!(is_lure.collect::<Vec<_>>(), [true, true, true, true, false, false, false], "{results:#?}");
}

#[test]
fn honest_mail_is_no_alarm_although_it_has_a_lures_words_or_a_tracker() {
    let tracker = "https://u81.ct.sendgrid.net/ls/click?upn=Xb7KWfEi2Oa9PiWZ4tisB2gYdxbtCv8XvFDvMHu98asWHMZ";
    let newsletter = format!("<p>{NOTE} <a href='{tracker}'>www.riverside-choir.org</a>");
    let as_html = passed("riverside-choir.org") + "Content-Type: text/html\n";
    let cases = [
        mail(
            &passed("paypal.com"),
            "PayPal <service@paypal.com>",
            &format!("{ACCOUNT_LURE} https://www.paypal.com/signin"),
        ),
        mail(&as_html, "Riverside Choir <news@riverside-choir.org>", &newsletter),
        mail(&passed("gmail.com"), "Chase Miller <chase.miller@gmail.com>", NOTE),
    ];
    assert_verdicts(&[], &["benign"], &cases.map(|mail| (mail, "it does come from")));
    assert_verdicts(&[], &["unknown"], &[(mail("", "Bo <bo@northwind.example>", NOTE), "not confirmed")]);
}

#[test]
fn a_bounce_is_no_alarm_but_one_with_a_button_is() {
    let daemon = "Mail Delivery System <MAILER-DAEMON@otter-pond.net>";
    let failure =
        "Delivery failed. Your message was blocked, and the account is suspended.\n550 5.1.1 User unknown";
    assert_verdicts(&[], &["unknown"], &[(mail("", daemon, failure), "not confirmed")]);
    let false_one =
        format!("<p>{failure} {ACCOUNT_LURE} <a href='https://heron-marsh.net/in'>Release it</a>");
    let false_one = mail("Content-Type: text/html\n", daemon, &false_one);
    assert_verdicts(&[], &["suspicious", "phishing"], &[(false_one, "worded like a lure")]);
}

#[test]
fn a_discussion_list_may_take_the_answers_and_break_spf_but_not_for_a_known_name() {
    let list = "Return-Path: <users-bounces@heron-marsh.net>\nList-Post: <mailto:users@heron-marsh.net>\n\
        Reply-To: users@heron-marsh.net\nAuthentication-Results: mx.northwind.example; spf=softfail; dmarc=fail\n";
    let post = format!("{NOTE}\n-- \nhttps://lists.heron-marsh.net/listinfo/users");
    assert_verdicts(
        &[],
        &["unknown"],
        &[(mail(list, "Bo Chen <bc@otter-pond.net>", &post), "could not confirm")],
    );
    assert_verdicts(
        &[],
        &["phishing"],
        &[(mail(list, "PayPal <service@paypal.com>", &post), "DMARC failed")],
    );
}

#[test]
fn a_small_shops_newsletter_and_receipt_are_no_alarm() {
    let shop = "Otter Pond <hello@otter-pond.net>";
    let bulk = "Content-Type: text/html\nList-Unsubscribe: <mailto:leave@heron-marsh.net>\nReturn-Path: <b@heron-marsh.net>\n\
        Authentication-Results: mx.northwind.example; dkim=pass header.d=heron-marsh.net\n";
    let offer = |shown: &str| {
        format!(
            "<p>Our new mugs are in the shop, and delivery is free until Sunday. Do come and look. \
            <a href='https://heron-marsh.net/c/81/4'>{shown}</a>"
        )
    };
    let receipt = "Your card was declined, so we could not renew your subscription. Update your billing details: https://www.otter-pond.net/invoices";
    let cases =
        [mail(bulk, shop, &offer("www.otter-pond.net")), mail(&passed("otter-pond.net"), shop, receipt)];
    assert_verdicts(&[], &["unknown", "benign"], &cases.map(|mail| (mail, "")));
    let forged = mail(bulk, "PayPal <service@paypal.com>", &offer("www.paypal.com"));
    assert_verdicts(&[], &["suspicious", "phishing"], &[(forged, "the link text names paypal")]);
}

#[test]
fn only_the_receiving_servers_results_count() {
    let failed = "Authentication-Results: mx.northwind.example; spf=fail (a; dmarc=pass) smtp.mailfrom=paypal.com;\n \
        dmarc=fail header.from=paypal.com\n";
    let in_two =
        "Authentication-Results: mx.northwind.example; spf=none\n".to_owned() + &passed("paypal.com");
    let for_another = "Authentication-Results: spf=pass smtp.mailfrom=otter-pond.net; dkim=none\n";
    let headers =
        [failed.to_owned() + &passed("paypal.com"), in_two, for_another.to_owned() + &passed("paypal.com")];
    let results = judge(&[], &headers.map(|headers| mail(&headers, "PayPal <service@paypal.com>", NOTE)));
    let expected = json!([
        {"spf": "fail", "dkim": null, "dmarc": "fail", "aligned": false},
        {"spf": "none", "dkim": "pass", "dmarc": "pass", "aligned": true},
        {"spf": "pass", "dkim": "none", "dmarc": null, "aligned": false},
    ]);
    assert_eq!(json!(results.iter().map(|result| &result["authentication"]).collect::<Vec<_>>()), expected);
    assert_eq!(
        json!([results[0]["verdict"], results[0]["from"]]),
        json!(["phishing", "PayPal <service@paypal.com>"])
    );
}

#[test]
fn the_recipients_own_list_may_break_dmarc_but_a_copied_footer_earns_no_trust() {
    let relayed =
        "Authentication-Results: mx.northwind.example; dkim=pass header.d=northwind.example; dmarc=fail\n";
    assert_verdicts(
        &[],
        &["unknown"],
        &[(mail(relayed, "Carrier <noc@otter-pond.net>", NOTE), "could not confirm")],
    );
    let copied = format!(
        "{ACCOUNT_LURE} https://u81.ct.sendgrid.net/ls/click?upn=Xb7KWfEi2O https://www.paypal.com/privacy"
    );
    assert_verdicts(
        &[],
        &["suspicious"],
        &[(mail("", "PayPal <service@paypal.com>", &copied), "click tracker")],
    );
}

#[test]
fn a_services_own_pages_are_its_senders_but_a_namesake_is_not() {
    let shared =
        "A document has been shared with you. Open it at https://docs.google.com/document/d/1AbC/edit";
    assert_verdicts(
        &[],
        &["unknown"],
        &[(mail("", "Bo via Docs <shares@google.com>", shared), "not confirmed")],
    );
    let namesake = format!("{ACCOUNT_LURE} https://nytimes-garden.org/page");
    assert_verdicts(
        &[],
        &["suspicious", "phishing"],
        &[(mail("", "<a@nytimes.com>", &namesake), "nytimes-garden")],
    );
}

#[test]
fn links_and_attachments_count() {
    let file = |name: &str| {
        let part = format!(
            "Content-Type: application/octet-stream\nContent-Disposition: attachment; filename=\"{name}\"\n\nAAAA"
        );
        with_part("Bo <bo@northwind.example>", NOTE, &part)
    };
    let stored = format!("{ACCOUNT_LURE} https://storage.googleapis.com/files/index.html");
    let cases = [
        (file("minutes.pdf.html"), "another kind of file"),
        (file("minutes.iso"), "a program"),
        (
            mail(
                &passed("nytimes.com"),
                "<a@nytimes.com>",
                "https://www.nytimes.com/ https://www.pаypal.com/",
            ),
            "imitates paypal",
        ),
        (mail("", "<a@otter-pond.net>", &stored), "storage[.]googleapis[.]com"),
    ];
    assert_verdicts(&[], &["phishing"], &cases);
    assert_verdicts(&[], &["unknown"], &[(file("minutes.xyz"), "could not be read")]);
}

#[test]
fn a_report_is_about_the_mail_inside_it_but_a_lure_cannot_hide_behind_one() {
    let (reporter, liar) = ("Ann Lee <ann@northwind.example>", "PayPal <a@otter-pond.net>");
    let attached = |mail: &str| format!("Content-Type: message/rfc822\n\n{mail}");
    let quoted = format!(
        "Is this real?\n\n---------- Forwarded message ---------\nFrom: {liar}\nSubject: Notice\n\n{ACCOUNT_LURE}"
    );
    let mails = [
        with_part(reporter, "Is this real?", &attached(&mail("", liar, ACCOUNT_LURE))),
        mail(&passed("northwind.example"), reporter, &quoted),
        with_part(liar, ACCOUNT_LURE, &attached(&mail(&passed("northwind.example"), reporter, NOTE))),
    ];
    let results = judge(&[], &mails);
    let found: Vec<_> = results
        .iter()
        .map(|result| json!([result["verdict"], result["from"], result["forwarded"]]))
        .collect();
    assert_eq!(found, [true, true, false].map(|forwarded| json!(["phishing", liar, forwarded])));
}

#[test]
fn the_table_shows_the_verdict_and_fail_on_counts_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "wire.eml",
        mail("Reply-To: boss.private@gmail.com\n", "Bo Chen <bo@northwind.example>", WIRE_LURE),
    );
    sandbox.write("note.eml", mail("", "Bo Chen <bo@northwind.example>", NOTE));
    let shown =
        sandbox.run(&["scan", "wire.eml", "--format", "table", "--fail-on", "phishing"]).exits(1).stdout;
    for words in ["Mail to beware of", "mail from Bo Chen <bo@northwind[.]example>", "1 mail: 1 phishing"] {
        assert!(shown.contains(words), "{shown}");
    }
    sandbox.run(&["scan", "note.eml", "--fail-on", "suspicious"]).exits(0);
    assert!(sandbox.pipe(&["scan", "-"], NOTE).results()[0].get("mail").is_none());
}

#[test]
fn a_confirmed_colleague_is_no_stranger_but_a_forged_one_is() {
    let inside =
        "Authentication-Results: dkim=none (message not signed) header.d=none;dmarc=none action=none\n";
    let forged = "Authentication-Results: mx.northwind.example; spf=fail smtp.mailfrom=northwind.example; dmarc=fail\n";
    let shared = "I have shared the budget with you. Open the document: \
        https://northwind-my.sharepoint.com/:x:/g/personal/bo/EWq8Zk3vTtJFlq0x";
    let from = "Bo Chen <bo@northwind.example>";
    let honest = [inside, &passed("northwind.example")].map(|headers| (mail(headers, from, shared), ""));
    assert_verdicts(&[], &["benign", "unknown"], &honest);
    assert_verdicts(&[], &["suspicious", "phishing"], &[(mail(forged, from, shared), "DMARC")]);
}

#[test]
fn a_sender_that_imitates_a_domain_of_the_quoted_thread_is_flagged() {
    let body = "Please note our new account for this invoice.\n\nOn Monday, Cy <cy@heron-marsh.net> wrote:\n> Invoice 4411";
    let hijacked = mail(&passed("heron-rnarsh.net"), "Cy <cy@heron-rnarsh.net>", body);
    assert_verdicts(&[], &["suspicious", "phishing"], &[(hijacked, "imitates one in its text")]);
}

#[test]
fn the_headers_of_a_list_are_no_excuse_for_forging_an_own_domain() {
    let headers = "Authentication-Results: mx.northwind.example; dkim=pass header.d=heron-marsh.net; dmarc=fail\n\
        Return-Path: <bounce@heron-marsh.net>\nList-Id: <staff.heron-marsh.net>\nList-Post: <mailto:staff@heron-marsh.net>\n";
    let forged = mail(headers, "Bo Chen <bo@northwind.example>", NOTE);
    assert_verdicts(&["--own-domain", "northwind.example"], &["suspicious"], &[(forged, "DMARC failed")]);
}
