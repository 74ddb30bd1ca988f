//! The limits of docs/limits.md that a file can reach. Most inputs here never end, and memory is capped, so a
//! command passes only if it stops reading.

#![cfg(target_os = "linux")]

mod common;

use std::io::{BufRead, BufReader, Cursor, Read, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use common::Sandbox;

/// What a command may reserve, and what it may really use.
const RESERVED_KB: usize = 1200 << 10;
/// The tests run an unoptimised binary, whose own code takes about 30 MB more of it.
const USED_KB: usize = (400 + 30) << 10;
const ENDLESS: usize = usize::MAX;
const MAIL: &str = "From: a@example.org\nMessage-ID: <1>\n";

fn start(sandbox: &Sandbox, line: &str) -> Child {
    let mut command = Command::new("sh");
    let script = format!("ulimit -d {RESERVED_KB}; exec \"$0\" --home home --threads 2 {line} 2>&1");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_threatsift")]).current_dir(sandbox.path(""));
    // The allocator's first reservation alone would pass the cap.
    command.env("MIMALLOC_ARENA_RESERVE", "32MiB").env("THREATSIFT_TOKEN", "a-token-for-the-tests");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

/// The most memory that a running process has used.
fn peak_kb(process: u32) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim_end_matches("kB").trim().parse().ok()
}

/// Runs a command with what `write` gives it. Returns all that it prints, and its peak memory.
fn run(sandbox: &Sandbox, line: &str, write: impl FnOnce(&mut dyn Write) + Send) -> (String, usize) {
    let mut child = start(sandbox, line);
    let (mut stdin, process) = (child.stdin.take().unwrap(), child.id());
    let (output, peak) = thread::scope(|scope| {
        scope.spawn(move || write(&mut stdin));
        let pause = |_: &usize| thread::sleep(Duration::from_millis(5));
        let peak = scope.spawn(move || std::iter::from_fn(|| peak_kb(process)).inspect(pause).max());
        (child.wait_with_output().unwrap(), peak.join().unwrap())
    });
    assert!(matches!(output.status.code(), Some(0 | 2)), "{line}: {}", output.status);
    (String::from_utf8(output.stdout).unwrap(), peak.unwrap_or(0))
}

/// Writes `start`, then `times` the `filler`, then `end`, until nobody reads any more.
fn repeat(out: &mut dyn Write, [start, filler, end]: [&str; 3], times: usize) {
    let at_once = times.min(4096);
    let fillers = filler.repeat(at_once);
    let mut parts =
        [start].into_iter().chain(std::iter::repeat_n(&*fillers, times.div_ceil(at_once))).chain([end]);
    _ = parts.try_for_each(|part| out.write_all(part.as_bytes()));
}

/// What is wrong, unless the command named `limit` and kept within `most_kb`.
fn fault((printed, peak): (String, usize), limit: &str, most_kb: usize) -> Option<String> {
    let end = &printed[printed.ceil_char_boundary(printed.len().saturating_sub(400))..];
    println!("{limit}: {} MB", peak >> 10);
    (!printed.contains(limit) || peak > most_kb).then(|| format!("{limit}: {} MB, {end}", peak >> 10))
}

fn zip(members: &[(&str, [&str; 3], usize)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for &(name, parts, times) in members {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default().compression_level(Some(1)))
            .unwrap();
        repeat(&mut archive, parts, times);
    }
    archive.finish().unwrap().into_inner()
}

/// A zip64 file whose list names one empty file `count` times.
fn zip_of_empty_files(count: u64) -> Vec<u8> {
    let one = zip(&[("a", [""; 3], 1)]);
    let find = |signature: &[u8]| one.windows(4).position(|bytes| bytes == signature).unwrap();
    let (start, end) = (find(b"PK\x01\x02"), find(b"PK\x05\x06"));
    let mut file = [&one[..start], &one[start..end].repeat(count as usize)].concat();
    let (start, end) = (start as u64, file.len() as u64);
    file.extend(b"PK\x06\x06");
    file.extend([44, 45 << 16 | 45].map(u64::to_le_bytes).concat());
    file.extend([0; 4]);
    file.extend([count, count, end - start, start].map(u64::to_le_bytes).concat());
    file.extend([&b"PK\x06\x07\0\0\0\0"[..], &end.to_le_bytes(), &1_u32.to_le_bytes()].concat());
    file.extend([&b"PK\x05\x06\0\0\0\0"[..], &[0xff; 12], &[0; 2]].concat());
    file
}

/// A small workbook in which 20,480 cells share one text of 32 kB.
fn workbook() -> Vec<u8> {
    let once = |name, content| (name, [content, "", ""], 1);
    let link = r#"<Relationships><Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/"#;
    let links =
        [r#"officeDocument" Target="xl/workbook.xml"/>"#, r#"worksheet" Target="worksheets/1.xml"/>"#];
    let [to_workbook, to_sheet] = links.map(|end| format!("{link}{end}</Relationships>"));
    let header = r#"<worksheet><sheetData><row><c t="s"><v>0</v></c></row>"#;
    zip(&[
        once("_rels/.rels", &to_workbook),
        once(
            "xl/workbook.xml",
            r#"<workbook xmlns:r="r"><sheets><sheet name="a" r:id="r"/></sheets></workbook>"#,
        ),
        once("xl/_rels/workbook.xml.rels", &to_sheet),
        ("xl/sharedStrings.xml", ["<sst><si><t>text</t></si><si><t>", "eight by", "</t></si></sst>"], 4096),
        (
            "xl/worksheets/1.xml",
            [header, r#"<row><c t="s"><v>1</v></c></row>"#, "</sheetData></worksheet>"],
            20_480,
        ),
    ])
}

#[test]
fn each_limit_is_named_and_is_met_within_a_cap_on_memory() {
    let multipart = format!("{MAIL}Content-Type: multipart/mixed; boundary=b\n\n");
    let forward = format!("{MAIL}Content-Type: message/rfc822\n\n");
    let labels: String = (0..1001).map(|class| format!("a,{class}\nb,{class}\n")).collect();
    let words = "eight by";
    let base = format!("https://a.example/{}/", "a".repeat(2000));
    let pdf = "%PDF-1.7\n1 0 obj [";
    let cases = [
        ("url", ["a.example\n", words, "\nb.example\n"], 5 << 20, "32 MB"),
        ("url", ["PK\x03\x04", words, ""], ENDLESS, "128 MB"),
        ("text", ["[{\"text\": \"", words, ""], ENDLESS, "128 MB"),
        ("scan note.txt --inventory -", ["product\n", words, ""], ENDLESS, "256 MB"),
        ("scan -", ["<rss><channel><item>", words, ""], ENDLESS, "64 MB"),
        ("scan -", ["<html><p>", words, ""], ENDLESS, "64 MB"),
        ("scan -", [&format!("{MAIL}\n"), words, ""], ENDLESS, "64 MB"),
        ("scan -", ["{\n\"text\": \"", words, ""], ENDLESS, "64 MB"),
        ("scan -", ["", "........", ""], 5 << 20, "more than 4 MB"),
        ("scan -", [&multipart, "--b\nContent-Type: text/plain\n\npart\n", "--b--"], 8192, "5000"),
        ("scan -", [&multipart, "--b\n\n", "--b--"], 10 << 20, "5000"),
        ("scan -", ["", &forward, "the last"], 40, "a part (message/rfc822)"),
        ("scan -", ["<html><p ", "a ", ">"], 1 << 16, "an oversized tag"),
        ("scan -", ["<rss><channel><item>", "<a>1</a>", "</item></channel></rss>"], 1 << 14, "10000"),
        ("scan -", ["[", "{\"a\": 1},", ""], ENDLESS, "100"),
        ("scan -", ["{\"items\": [", "{\"a\":0},", "0]}"], 4 << 20, "160 MB in memory"),
        ("scan -", ["{\"id\": \"a\", \"descriptions\": [", "0,", "0]}"], 15 << 20, "160 MB in memory"),
        ("scan -", ["{\"id\": 1, \"text\": \"a\"}\n{\"a\": [", "[0],", "0]}"], 7 << 20, "160 MB in memory"),
        ("scan -", ["<html><p>", "<a href=//a.example></a>", ""], 1 << 17, "too many links"),
        ("scan -", [&format!("<html><base href={base}>"), "<a href=a></a>", ""], 1 << 17, "too many links"),
        (
            "scan -",
            ["<html>", &(0..10_001).map(|at| format!("<a href=//{at}.example></a>")).collect::<String>(), ""],
            1,
            "after the first 10000",
        ),
        ("scan -", [MAIL, "To: a,a,a,a,a,a,a,a,a,a,a,a,a,a\n", "\nHi"], 1 << 18, "4 MB of headers"),
        ("scan -", [pdf, "0 ", "] endobj"], 4 << 20, "1398101 values"),
        ("scan -", ["{\\rtf1 a", "{", ""], 1 << 20, "1000 deep"),
        ("text", ["", "........", ""], 1 << 16, "cannot tell"),
        ("url", ["https://a.example/", "abcdefgh", ""], 3 << 17, "2 MB"),
        ("url", ["", "https://href.li/?https://www.google.com/url?q=", "https://a.example/"], 100, "64"),
        ("train --data - --out model", ["text,label\n", &labels, ""], 1, "1000"),
        ("similarity --input -", ["", "a text\n", ""], ENDLESS, "200"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("note.txt", "A note");
    let unmet = cases.iter().filter_map(|&(line, input, times, limit)| {
        fault(run(&sandbox, line, |out| repeat(out, input, times)), limit, USED_KB)
    });
    assert_eq!(unmet.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn small_files_that_unpack_to_much_are_refused() {
    let sandbox = Sandbox::new();
    let huge = |name| (name, ["<w>", &*" ".repeat(1024).leak(), ""], 68 << 10);
    sandbox.write("member.zip", zip(&[huge("a.txt")]));
    sandbox.write("a.docx", zip(&[("[Content_Types].xml", [""; 3], 1), huge("word/document.xml")]));
    sandbox.write("a.xlsx", workbook());
    sandbox.write("many.zip", zip_of_empty_files(2_000_000));
    let sparse = std::fs::File::options().write(true).open(sandbox.write("a.zip", "PK\x03\x04")).unwrap();
    sparse.set_len(2 << 30).unwrap();
    let cases = [
        ("scan member.zip", "64 MB", USED_KB),
        ("scan a.docx", "64 MB", USED_KB),
        ("scan a.zip", "2047 MB", USED_KB),
        ("scan many.zip", "600000 files", USED_KB),
        ("text --input many.zip", "10000 files", USED_KB),
        ("scan a.xlsx", "256 MB", USED_KB),
        ("text --input a.xlsx", "512 MB", USED_KB),
    ];
    let unmet =
        cases.iter().filter_map(|&(line, limit, most)| fault(run(&sandbox, line, |_| ()), limit, most));
    assert_eq!(unmet.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn four_small_uploads_at_once_keep_the_server_within_the_cap() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--empty"]).exits(0);
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    repeat(&mut packer, ["{\"id\": \"a\", \"descriptions\": [", "{\"a\":0},", "0]}"], 1 << 20);
    let uploads = [(packer.finish().unwrap(), "48 MB in memory"), (workbook(), "64 MB")];

    let mut server = start(&sandbox, "serve --listen 127.0.0.1:0");
    let mut log = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address = log.find_map(|line| line.strip_prefix("Listening on ").map(str::to_owned)).unwrap();
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let is_refused = |(file, limit): &(Vec<u8>, &str)| {
        let request = agent
            .post(format!("{address}/v1/scan/file"))
            .header("Authorization", "Bearer a-token-for-the-tests");
        request
            .send(file)
            .and_then(|mut reply| reply.body_mut().read_to_string())
            .is_ok_and(|reply| reply.contains(limit))
    };
    let refusals = uploads.each_ref().map(|upload| {
        thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(|| is_refused(upload))).map(|it| it.join().unwrap())
        })
    });
    let peak = peak_kb(server.id());
    server.kill().and_then(|()| server.wait()).unwrap();
    println!("{peak:?} kB");
    assert!(refusals == [[true; 4]; 2] && peak.unwrap() < USED_KB, "{refusals:?}, {peak:?} kB");
}

#[test]
fn a_source_past_a_limit_says_so() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let site = format!("http://{}", listener.local_addr().unwrap());
    // Each relative link repeats its item's long address.
    let links: String = (0..20).map(|at| format!("<a href='{at}'/>")).collect();
    let heavy = format!(
        "<item><link>https://a.example/{}/</link><description>{links}</description></item>",
        "a".repeat(2000)
    );
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut request = [0; 4096];
            let length = stream.read(&mut request).unwrap();
            let request = String::from_utf8_lossy(&request[..length]);
            let path = request.split(' ').nth(1).unwrap();
            let feed = format!(
                "<rss><channel><item><title>a</title><link>{path}/page</link></item></channel></rss>"
            );
            let (body, times) = match path {
                "/endless" | "/long/page" => (["<rss>", "eight by", ""], ENDLESS),
                "/many" => (["<rss>", "<item><title>a</title></item>", "</rss>"], 102_400),
                "/heavy" => (["<rss>", &*heavy, "</rss>"], 4096),
                "/wide/page" => (["", "<p>a</p>", ""], 20_481),
                "/deep/page" => (["", "<div>", "a"], 251),
                _ => ([&*feed, "", ""], 1),
            };
            _ = stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n");
            repeat(&mut stream, body, times);
        }
    });
    let cases = [
        ("endless", "32 MB"),
        ("many", "100000 items"),
        ("heavy", "128 MB"),
        ("long --full-text", "4 MB"),
        ("wide --full-text", "too large or too deep"),
        ("deep --full-text", "too large or too deep"),
    ];
    let unmet = cases.iter().filter_map(|(source, limit)| {
        let sandbox = Sandbox::new();
        sandbox.run(&["init", "--empty"]).exits(0);
        sandbox.run(&format!("source add {site}/{source}").split(' ').collect::<Vec<_>>()).exits(0);
        fault(run(&sandbox, "collect", |_| ()), limit, USED_KB)
    });
    assert_eq!(unmet.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_gate_does_not_pass_on_what_was_left_unread() {
    let sandbox = Sandbox::new();
    let mail = |kind| format!("{MAIL}Subject: Lunch\nContent-Type: {kind}\n\nGIF");
    sandbox.pipe(&["scan", "-", "--fail-on", "phishing"], mail("image/gif")).exits(0);
    sandbox.pipe(&["scan", "-"], mail("application/x-iso9660-image")).exits(0);
    for text in [mail("application/x-iso9660-image"), ".".repeat(4_300_000)] {
        sandbox.pipe(&["scan", "-", "--fail-on", "phishing"], text).fails_with("cannot vouch for");
    }
}
