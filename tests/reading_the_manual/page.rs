//! Reads a page as steps. An `sh` block is typed, and a `text` block after it holds lines that it prints.
//!
//! A line that ends in `…` stands for any that begins so. In a `text varies` block, any figure will do. A block such
//! as `toml flags.toml` is added to that file. An `sh example` needs the reader's own hosts or tools, and is not typed.

const FOR_READING: [&str; 5] = ["sh example", "console", "nginx", "python", "toml"];

pub(super) struct Step {
    pub(super) commands: String,
    shown: String,
    figures_vary: bool,
}

pub(super) fn steps(page: &str) -> Vec<Step> {
    let typing = |commands| Step { commands, shown: String::new(), figures_vary: false };
    let mut steps = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        let (kind, body) = block.split_once('\n').unwrap();
        match (kind, kind.strip_prefix("toml "), steps.last_mut()) {
            ("sh", ..) => steps.push(typing(body.to_owned())),
            (_, Some(file), _) => steps.push(typing(format!("cat >> {file} <<'EOF'\n{body}EOF\n"))),
            ("text" | "text varies", _, Some(step)) => {
                step.shown.push_str(body);
                step.figures_vary = kind == "text varies";
            }
            _ => assert!(FOR_READING.contains(&kind), "this block would go untested:\n{block}"),
        }
    }
    steps
}

impl Step {
    /// The first line that the page shows and `output` does not have in that order.
    pub(super) fn missing_from(&self, output: &str) -> Option<&str> {
        let mut printed = output.lines().map(|line| self.comparable(line));
        self.shown.lines().find(|line| {
            let shown = self.comparable(line);
            match shown.strip_suffix('…') {
                Some(start) => !printed.any(|line| line.starts_with(start)),
                None => !printed.any(|line| line == shown),
            }
        })
    }

    fn comparable(&self, line: &str) -> String {
        if !self.figures_vary {
            return line.to_owned();
        }
        let is_figure = |word: &str| word.contains(|letter: char| letter.is_ascii_digit());
        let words = line.split_whitespace().map(|word| if is_figure(word) { "N" } else { word });
        words.collect::<Vec<_>>().join(" ")
    }
}
