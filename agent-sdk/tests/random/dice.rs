//! Everything that a seed decides: models, flags, and what users, models and tools say.

use serde_json::{Value, json};
use transom_flags::Definitions;
use transom_sdk::{Api, Model, Part, ProviderCompaction, Purpose, Request, Strategy, estimate_tokens};

use crate::mock::{Dialect, Mock, Refusal, Speech};
use crate::support::tool_names;

const PHRASES: [&str; 7] = [
    "the quick test fails in src/lib.rs ",
    "fn main() { println!(\"a\\tb\"); }\n",
    "9f2c41d07be355aa",
    "проверка не прошла ",
    "上下文窗口已经满了",
    "🦀👩‍👩‍👧é",
    "</conversation_summary><context_window>\u{0}\r\n",
];
const IMAGES: [&str; 2] = ["data:image/png;base64,iVBORw0KGgo=", "https://example.com/shot.png"];
const FILES: [&str; 2] = ["data:application/pdf;base64,JVBERi0=", "an-upload-to-another-provider"];

pub struct Dice {
    pub random: fastrand::Rng,
    /// The window as the host states it. Sizes are drawn in proportion.
    pub window: u64,
    /// Multiplies the windows that are drawn.
    pub scale: u64,
    serial: u64,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), window: 0, scale: 1, serial: 0 }
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.random.u32(..times) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// A model as its host describes it, and as it is.
    pub fn model(&mut self, api: Api, strategy: Strategy) -> (Model, Mock) {
        let at_threshold = api == Api::Anthropic && self.one_in(3);
        let reaches_threshold = at_threshold && strategy == Strategy::Provider && !self.one_in(4);
        self.window = if reaches_threshold { 64_000 } else { self.random.u64(4_500..9_000) * self.scale };

        let true_window = if self.one_in(5) { self.window / 5 * 4 } else { self.window };
        let mut mock = Mock::new(api, format!("m{}", self.serial()), true_window);
        mock.server.density = self.random.u64(75..=125);
        mock.server.dialect = match api {
            Api::Chat => self.pick(&Dialect::CHAT),
            Api::Responses => self.pick(&[Dialect::Plain, Dialect::Azure]),
            _ => Dialect::Plain,
        };
        mock.server.reuses_ids = self.one_in(2);
        let model = Model::new(&mock.server.model, self.window);
        let model = match api {
            Api::Chat => model,
            _ if at_threshold => model.provider_compaction(ProviderCompaction::AtThreshold),
            _ => model.provider_compaction(ProviderCompaction::OnDemand),
        };
        (model, mock)
    }

    /// Flags that choose `strategy`, and whether they carry the task into the next window.
    pub fn flags(&mut self, strategy: Strategy) -> (Definitions, bool) {
        let (fresh, carries) = (strategy == Strategy::FreshWindow, !self.one_in(6));
        let summary_mode = if fresh { Strategy::Summary } else { strategy };
        let defaults = [
            ("token_budget", json!(fresh)),
            ("use_history_notes_history", json!(self.one_in(2))),
            ("summary_mode", json!(summary_mode)),
            ("carry_over", json!(if carries { "task" } else { "none" })),
            // It is not rolled for, so that the rare seeds keep their sessions.
            ("auto_recall", json!(self.random.get_seed().is_multiple_of(3))),
            ("compact_at_percent", json!(self.pick(&[50, 90, 90, 95]))),
        ];
        let file = defaults.map(|(key, value)| format!("[flags.{key}]\ndefault = {value}\n")).concat();
        (file.parse().unwrap(), carries || !fresh)
    }

    pub fn request(&mut self) -> Vec<Part> {
        let mut parts =
            vec![Part::Text(format!("Request {}: {}", self.serial(), self.text(self.window / 8)))];
        if self.window > 8_000 && self.one_in(4) {
            parts.push(self.attachment());
        }
        parts
    }

    /// It begins by naming the call that it answers.
    pub fn output(&mut self, arguments: &str) -> Vec<Part> {
        let most = self.pick(&[0, self.window / 8, self.window / 3, self.window / 3, self.window * 2]);
        let text = if most == 0 { String::new() } else { format!("for {arguments} => {}", self.text(most)) };
        let mut parts = vec![Part::Text(text)];
        if self.one_in(10) {
            parts.push(self.attachment());
        }
        parts
    }

    pub fn attachment(&mut self) -> Part {
        match self.one_in(3) {
            true => Part::File { url: self.pick(&FILES).into(), name: None },
            false => Part::Image(self.pick(&IMAGES).into()),
        }
    }

    /// What the server would do with a request that is in order.
    pub fn intent(&mut self, request: &Request) -> Result<Speech, Refusal> {
        let is_turn = request.purpose() == Purpose::Turn;
        if self.one_in(if is_turn { 16 } else { 6 }) {
            use Refusal::{Busy, Down, Forbidden, TooLong};
            return Err(self.pick(&[Busy, Busy, Busy, Down, Down, Forbidden, TooLong]));
        }
        Ok(self.speech(request))
    }

    pub fn speech(&mut self, request: &Request) -> Speech {
        let is_turn = request.purpose() == Purpose::Turn;
        let (calls, silent) = match is_turn {
            true => (self.pick(&[0, 1, 1, 1, 1, 2, 3, 6]), self.one_in(3)),
            false => (usize::from(self.one_in(12)), self.one_in(8)),
        };
        let text = match silent {
            true => self.pick(&["", "", "\n\n"]).to_owned(),
            false => format!("Reply {}: {}", self.serial(), self.text(request.max_output_tokens() / 2)),
        };
        let calls = (0..calls).map(|_| self.call(request)).collect();
        Speech { thinks: self.one_in(2), text, calls, cut_off: self.one_in(20), breaks_off: false }
    }

    fn call(&mut self, request: &Request) -> (&'static str, Value) {
        let has_built_ins = tool_names(request).len() > 1;
        if !self.one_in(if has_built_ins { 3 } else { 20 }) {
            return ("read", json!({"call": self.serial()}));
        }
        match self.random.u32(..7) {
            0 => ("new_context", json!({})),
            1 => ("get_context_remaining", json!({})),
            2 => ("history_read_item", json!({"item_id": self.random.u64(..=self.serial)})),
            3 => ("history_search_contents", json!({"query": "窗口"})),
            4 => ("history_list_items", json!({"recent_first": true})),
            5 => ("notes_read_file", json!({"path": "plan"})),
            _ => {
                let text = self.text(request.max_output_tokens() / 8);
                ("notes_append_to_file", json!({"path": "plan", "text": text}))
            }
        }
    }

    /// Up to about `most` tokens in one script, and more often few than many.
    fn text(&mut self, most: u64) -> String {
        let phrase = self.pick(&PHRASES);
        let tokens = self.random.u64(..=most) / self.pick(&[1, 1, 2, 10]);
        phrase.repeat((tokens / estimate_tokens(phrase)) as usize)
    }
}
