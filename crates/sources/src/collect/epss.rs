//! The daily file of EPSS. Asking the API about single flaws would tell it which ones matter to us.

use tables::{Column, Input, Row, Rows};
use url::Url;

use super::{Epss, Run};
use crate::http::{Request, Validators};
use crate::{Problem, Result};

const COLUMNS: [Column; 3] =
    [Column::required("cve"), Column::required("epss"), Column::required("percentile")];
const MAX_FILE_BYTES: usize = 128 << 20;

pub(super) fn collect(run: &mut Run, url: &Url) -> Result<()> {
    let request =
        Request::get(url.clone()).at_most(MAX_FILE_BYTES).unless_unchanged(&run.state::<Validators>()?);
    let response = run.client.fetch(&request)?;
    if response.is_unchanged() {
        return Ok(());
    }
    let (name, validators) = (run.source.name(), response.validators());
    let mut any = false;
    for row in Rows::new(Input::uncompressed(&name, response.body), &COLUMNS)? {
        match row.map(|row| score(&row).ok_or(row.line())) {
            Ok(Ok(score)) => {
                any = true;
                run.score(score)?;
            }
            Ok(Err(line)) => {
                run.pass_over(format_args!("{name}, line {line}: a score is not from 0 to 1"))?
            }
            Err(error) if error.is_bad_row() => run.pass_over(error)?,
            Err(error) => return Err(error.into()),
        }
    }
    if !any {
        return Err(Problem::malformed("EPSS", "the file has no scores").at(name));
    }
    run.commit(&validators)
}

fn score(row: &Row) -> Option<Epss> {
    let share = |column| row.get(column).parse::<f32>().ok().filter(|share| (0.0..=1.0).contains(share));
    // The percentile is not kept, but a bad one shows that the row is damaged.
    let (probability, _percentile) = (share(1)?, share(2)?);
    Some(Epss { cve: row.get(0).to_owned(), probability })
}
