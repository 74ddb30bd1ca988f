//! Any text as a mail's headers and body: it gets a verdict, with a reason.

#![no_main]

use std::sync::LazyLock;

use sources::{Document, Mail, Mailbox};

static SCANNER: LazyLock<scan::Scanner> = LazyLock::new(|| scan::Config::default().scanner().unwrap());

libfuzzer_sys::fuzz_target!(|parts: [String; 6]| {
    let [name, address, subject, first_results, second_results, text] = parts;
    let mail = Mail {
        from: vec![Mailbox { name, address }],
        subject,
        authentication_results: vec![first_results, second_results],
        text,
        ..Mail::default()
    };
    let results = SCANNER.scan(&[Document { mail: Some(mail.into()), ..Document::default() }]);
    assert!(!results[0].mail.as_ref().unwrap().reasons.is_empty());
});
