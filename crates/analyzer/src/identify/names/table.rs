//! The built-in tables. Each is unpacked when it is first asked, so that a start without names costs nothing.

/// Sorted lines of a key, a tab and a value.
pub(crate) struct Table {
    /// Each line's first bytes as a number, which a search compares without leaving the processor's cache.
    starts: Vec<u64>,
    lines: Vec<&'static str>,
}

pub(crate) fn unpack(packed: &[u8]) -> &'static str {
    let bytes = zstd::decode_all(packed).expect("the built-in table is intact");
    String::from_utf8(bytes).expect("the built-in table is UTF-8").leak()
}

/// The cells of each line of a table that was written by hand, with ` | ` between them.
pub(crate) fn rows<const N: usize>(text: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| {
        let mut cells = line.split(" | ");
        std::array::from_fn(|_| cells.next().unwrap_or_default())
    })
}

fn start(key: &str) -> u64 {
    let mut bytes = [0; 8];
    bytes.iter_mut().zip(key.bytes().take_while(|&byte| byte != b'\t')).for_each(|(to, byte)| *to = byte);
    u64::from_be_bytes(bytes)
}

impl Table {
    pub fn unpack(packed: &[u8]) -> Self {
        let lines: Vec<&str> = unpack(packed).lines().collect();
        Self { starts: lines.iter().map(|line| start(line)).collect(), lines }
    }

    /// The keys and values, from the first key that is not before this one.
    pub fn from(&self, key: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<'_> {
        let wanted = start(key);
        let first = self.starts.partition_point(|&start| start < wanted);
        let alike = self.starts[first..].partition_point(|&start| start == wanted);
        let before = self.lines[first..first + alike].partition_point(|&line| line < key);
        self.lines[first + before..].iter().map(|line| line.split_once('\t').unwrap_or((line, "")))
    }

    pub fn get(&self, key: &str) -> Option<&'static str> {
        self.from(key).next().filter(|&(found, _)| found == key).map(|(_, value)| value)
    }

    pub fn has_key_starting(&self, start: &str) -> bool {
        self.from(start).next().is_some_and(|(found, _)| found.starts_with(start))
    }
}
