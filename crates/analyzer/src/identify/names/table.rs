//! The built-in tables. Each is unpacked when it is first asked, so that a start without names costs nothing.

const BUCKETS: usize = 1 << 16;

/// Sorted lines of a key, a tab and a value.
pub(crate) struct Table {
    /// Each line's first bytes as a number, which a search compares without leaving the processor's cache.
    starts: Vec<u64>,
    /// For each value of the first two bytes, the first line that is not before it. Most searches then take few steps.
    buckets: Vec<u32>,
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

fn bucket(start: u64) -> usize {
    (start >> 48) as usize
}

impl Table {
    pub fn unpack(packed: &[u8]) -> Self {
        let lines: Vec<&str> = unpack(packed).lines().collect();
        let starts: Vec<u64> = lines.iter().map(|line| start(line)).collect();
        let mut buckets = Vec::with_capacity(BUCKETS + 1);
        for (line, &start) in starts.iter().enumerate() {
            buckets.resize(buckets.len().max(bucket(start) + 1), line as u32);
        }
        buckets.resize(BUCKETS + 1, lines.len() as u32);
        Self { starts, buckets, lines }
    }

    /// The keys and values, from the first key that is not before this one.
    pub fn from(&self, key: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<'_> {
        let wanted = start(key);
        let [low, high] = [0, 1].map(|next| self.buckets[bucket(wanted) + next] as usize);
        let first = low + self.starts[low..high].partition_point(|&start| start < wanted);
        let alike = self.starts[first..high].partition_point(|&start| start == wanted);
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
