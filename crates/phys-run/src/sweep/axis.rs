//! The values that a sweep gives one key.

use std::str::FromStr;

/// A key of a scene and its values. Parse it from text such as `body.ball.mass=[1,2,4]`.
///
/// Each value is written as for `Source::set`, so a bare word is a string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    pub(super) path: String,
    pub(super) values: Vec<String>,
}

impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let usage = || "write PATH=[a,b], such as 'body.ball.mass=[1,2,4]'".to_owned();
        let (path, list) = text.split_once('=').ok_or_else(usage)?;
        let list = list
            .trim()
            .strip_prefix('[')
            .and_then(|list| list.strip_suffix(']'))
            .ok_or_else(usage)?;
        let mut values: Vec<_> = split(list).ok_or("its brackets or quotes do not match")?;
        // TOML allows a comma after the last.
        values.pop_if(|last| last.is_empty());
        if values.is_empty() || values.iter().any(String::is_empty) {
            return Err(format!("a value is missing: {}", usage()));
        }
        let mut sorted: Vec<_> = values.iter().collect();
        sorted.sort_unstable();
        match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(twice) => Err(format!("it has the value {} twice", twice[0])),
            None => Ok(Self { path: path.trim().to_owned(), values }),
        }
    }
}

/// Cuts `list` at the commas that are in no brackets or quotes. `None` if those do not match.
fn split(list: &str) -> Option<Vec<String>> {
    let (mut values, mut start) = (Vec::new(), 0);
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    for (place, letter) in list.char_indices().chain([(list.len(), ',')]) {
        match (quote, letter) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some('"'), '\\') => is_escaped = true,
            (Some(open), _) => quote = (letter != open).then_some(open),
            (None, '"' | '\'') => quote = Some(letter),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth = depth.checked_sub(1)?,
            (None, ',') if depth == 0 => {
                values.push(list[start..place].trim().to_owned());
                start = place + 1;
            }
            _ => {}
        }
    }
    (start > list.len()).then_some(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_own_commas() {
        let axis: Axis = r#"a.b = [1/60, rk4, [1, 2], { x = "],\"" }, 'p,q',]"#.parse().unwrap();
        assert_eq!(axis.path, "a.b");
        assert_eq!(axis.values, ["1/60", "rk4", "[1, 2]", r#"{ x = "],\"" }"#, "'p,q'"]);
        for bad in ["a", "a=1,2", "a=[]", "a=[1,,2]", "a=[[1,2]", "a=[1],[2]", "a=['x]", "a=[1,1]"]
        {
            assert!(bad.parse::<Axis>().is_err(), "{bad}");
        }
    }
}
