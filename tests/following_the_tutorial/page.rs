//! Reads a page as steps. An `sh` block is typed, and a `text` block after it holds lines that it prints.
//!
//! A line that ends in `…` stands for any that begins so. In a `text varies` block, any figure will do.

pub(super) struct Step {
    pub(super) commands: String,
    shown: String,
    figures_vary: bool,
}

pub(super) fn steps(page: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        let (kind, body) = block.split_once('\n').unwrap();
        match (kind, steps.last_mut()) {
            ("sh", _) => {
                steps.push(Step { commands: body.to_owned(), shown: String::new(), figures_vary: false });
            }
            ("text" | "text varies", Some(step)) => {
                step.shown.push_str(body);
                step.figures_vary = kind == "text varies";
            }
            _ => panic!("this block would go untested:\n{block}"),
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
