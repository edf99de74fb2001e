//! What search knows of language, mostly English. Stored indexes hold these stems, so a change needs a migration that
//! empties them.

use std::cell::RefCell;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use rust_stemmers::{Algorithm, Stemmer};

/// Words of grammar, and what is left of contractions. They are neither indexed nor searched for.
const STOP_WORDS: &str = "
    a about above after again all also am an and any are as at be because been before being below between
    both but by can could d did didn do does doesn doing don down during each few for from further had has
    have having he her here hers herself him himself his how i if in into is isn it its itself just ll m
    may me might more most must my myself no nor not now of off on once only or other our ours ourselves
    out over own re s same shall she should so some such t than that the their theirs them themselves then
    there these they this those through to too under until up us ve very was wasn we were what when where
    which while who whom whose why will with would you your yours yourself";

/// Words that any conversation or question may hold. They affect the ranking, but alone do not count as a
/// match.
const COMMON_WORDS: &str = "
    already always anything ask back call come day discuss done earlier even ever everything find first get
    give go good great help information kind know last let like look lot make many mention much name need
    never new ok okay one please previous really remember right say see show something still sure take talk
    tell thank thing think time try two use user want way well work yes";

/// A pair of Chinese characters with one of these in it is mostly grammar.
const CHINESE_PARTICLES: &str = "的了是在我你他她它们这那什么吗呢吧和就都也个";
/// Pairs within the usual particles and verb endings.
const KOREAN_ENDINGS: &str =
    "습니 니다 있습 했습 었습 입니 합니 니까 에서 으로 이가 어요 나요 하는 있는 무엇";

/// Forms that a stemmer cannot bring back to their verb or noun.
const IRREGULAR: &str = "
    ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break
    brought:bring built:build came:come caught:catch children:child chose:choose chosen:choose drew:draw
    drawn:draw drove:drive driven:drive fell:fall felt:feel flew:fly forgot:forget found:find gave:give
    given:give gone:go got:get grew:grow heard:hear held:hold kept:keep knew:know known:know led:lead
    left:leave lost:lose made:make met:meet paid:pay ran:run said:say sang:sing saw:see seen:see sent:send
    sold:sell spent:spend spoke:speak taken:take taught:teach thought:think threw:throw thrown:throw
    told:tell took:take went:go won:win written:write wrote:write";

/// `word` is in lower case.
pub(super) fn is_stop_word(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
    WORDS.contains(word)
}

/// How many in a hundred of the words are English grammar.
pub(crate) fn english_grammar_percent(text: &str) -> usize {
    let text = text.to_lowercase();
    let words = Vec::from_iter(text.split(|character: char| !character.is_alphanumeric()));
    let all = words.iter().filter(|word| !word.is_empty()).count();
    words.iter().filter(|word| is_stop_word(word)).count() * 100 / all.max(1)
}

pub(super) fn is_common(term: &str) -> bool {
    static STEMS: LazyLock<HashSet<String>> =
        LazyLock::new(|| COMMON_WORDS.split_whitespace().map(stem).collect());
    // Japanese writes its grammar in hiragana.
    let is_hiragana = |character| ('\u{3041}'..='\u{309F}').contains(&character);
    term.len() == 1
        || STEMS.contains(term)
        || term.chars().all(is_hiragana)
        || term.contains(|character| CHINESE_PARTICLES.contains(character))
        || KOREAN_ENDINGS.split(' ').any(|ending| ending == term)
}

const MOST_RECENT_STEMS: usize = 7_000;

thread_local! {
    static RECENT_STEMS: RefCell<HashMap<String, String>> = RefCell::default();
}

/// `word` is in lower case. One with digits or of another alphabet is its own stem.
pub(super) fn stem(word: &str) -> String {
    static PLAIN_FORMS: LazyLock<HashMap<&str, &str>> =
        LazyLock::new(|| IRREGULAR.split_whitespace().filter_map(|pair| pair.split_once(':')).collect());
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word.to_owned();
    }
    // Stemming is most of what indexing costs, and each segment has much the same words as the last.
    RECENT_STEMS.with_borrow_mut(|recent| {
        if let Some(stem) = recent.get(word) {
            return stem.clone();
        }
        if recent.len() == MOST_RECENT_STEMS {
            recent.clear();
        }
        let stem =
            Stemmer::create(Algorithm::English).stem(PLAIN_FORMS.get(word).unwrap_or(&word)).into_owned();
        recent.entry(word.to_owned()).or_insert(stem).clone()
    })
}
