//! The four tools over a session's history.

use serde::Deserialize;

use super::page::Page;
use super::{Answer, Stop, Whole, positive, refuse};
use crate::history::SessionReader;
use crate::item::ToolOutput;
use crate::item::{Item, Part, Source};
use crate::search::Query;
use crate::store::{Filter, ItemRow};
use crate::text::frame::Frame;
use crate::text::redact::redact;

const ROLES: [&str; 6] = ["user", "assistant", "tool", "summary", "guidance", "system"];
/// No page holds more entries than this, so no more are fetched.
const MOST_ENTRIES: usize = 500;
const NO_HISTORY: &str = "Nothing matches: this session has no history, so no search will find anything.";

#[derive(Deserialize)]
pub(super) struct ListWindows {
    limit: Option<Whole>,
    recent_first: Option<bool>,
}

#[derive(Deserialize)]
struct Narrowing {
    window_id: Option<Whole>,
    role: Option<String>,
    tool_name: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ListItems {
    #[serde(flatten)]
    narrowing: Narrowing,
    limit: Option<Whole>,
    recent_first: Option<bool>,
    max_chars_per_item: Option<Whole>,
}

#[derive(Deserialize)]
pub(super) struct ReadItem {
    item_id: Whole,
    offset_chars: Option<Whole>,
    limit_chars: Option<Whole>,
}

#[derive(Deserialize)]
pub(super) struct Search {
    query: String,
    #[serde(flatten)]
    narrowing: Narrowing,
    limit: Option<Whole>,
}

impl Narrowing {
    fn filter(&self) -> Result<Filter, Stop> {
        let given = |text: &Option<String>| {
            text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
        };
        let role = given(&self.role).map(|role| role.to_lowercase());
        if role.as_deref().is_some_and(|role| !ROLES.contains(&role)) {
            return refuse(format!("`role` must be one of {}.", ROLES.join(", ")));
        }
        Ok(Filter {
            window: self.window_id.map(|Whole(window)| window),
            role,
            tool_name: given(&self.tool_name),
        })
    }
}

pub(super) fn list_windows(
    arguments: &ListWindows,
    reader: &SessionReader,
    cap: u64,
) -> Result<Answer, Stop> {
    let limit = positive("limit", arguments.limit, 50)?;
    let mut windows = reader.windows()?;
    if arguments.recent_first.unwrap_or(false) {
        windows.reverse();
    }
    let mut page = Page::new(cap);
    for window in windows.iter().take(limit) {
        let items = match window.items() {
            items if items.is_empty() => "no items".to_owned(),
            items => format!("items {}-{}", items.start(), items.end()),
        };
        if !page.push(format!("window_id {}: {items}", window.number())) {
            break;
        }
    }
    let more = (page.len() < windows.len()).then(|| {
        format!("Window ids run from 1 to {}. Give any of them to history_list_items.", windows.len())
    });
    Ok(page.finish(more).into())
}

pub(super) fn list_items(arguments: &ListItems, reader: &SessionReader, cap: u64) -> Result<Answer, Stop> {
    let limit = positive("limit", arguments.limit, 20)?.min(MOST_ENTRIES);
    let characters = positive("max_chars_per_item", arguments.max_chars_per_item, 200)?;
    let ids = reader.item_ids(
        &arguments.narrowing.filter()?,
        arguments.recent_first.unwrap_or(false),
        limit + 1,
    )?;

    let mut page = Page::new(cap);
    for row in reader.rows(&ids[..limit.min(ids.len())]) {
        let ItemRow { window, item } = row?;
        let text = text_of(&item);
        let start = first_characters(&text, characters);
        let ellipsis = if start.len() < text.len() { "…" } else { "" };
        if quote(&mut page, window, &item, 0, &format!("{start}{ellipsis}")).is_none() {
            break;
        }
    }
    let footer = match ids.get(page.len()) {
        Some(next) => {
            Some(format!("More follow, from item_id {next}. Narrow the list, or use history_read_item."))
        }
        None => {
            ids.is_empty().then(|| "No items match. history_list_windows shows what there is.".to_owned())
        }
    };
    Ok(page.finish(footer).into())
}

pub(super) fn read_item(arguments: &ReadItem, reader: &SessionReader, cap: u64) -> Result<Answer, Stop> {
    let limit = positive("limit_chars", arguments.limit_chars, usize::MAX)?;
    let Ok(offset) = usize::try_from(arguments.offset_chars.map_or(0, |Whole(offset)| offset)) else {
        return refuse("`offset_chars` counts from 0.");
    };
    let Whole(id) = arguments.item_id;
    let Some(ItemRow { window, item }) = reader.item(u64::try_from(id).unwrap_or(0))? else {
        let message = format!("There is no item {id}. Take an item_id from a search or a listing.");
        return Ok(Answer::retrieved(ToolOutput::error(message), 0, false));
    };
    let text = text_of(&item);
    let length = text.chars().count();
    if offset > 0 && offset >= length {
        return refuse(format!("Item {id} has only {length} characters. Use a smaller offset_chars."));
    }

    let wanted = first_characters(&text[first_characters(&text, offset).len()..], limit);
    let mut page = Page::new(cap);
    let quoted = quote(&mut page, window, &item, 0, wanted).unwrap_or_default();
    let end = offset + quoted.chars().count();
    let more = (end < length)
        .then(|| format!("{} characters follow: read on with offset_chars {end}.", length - end));
    Ok(Answer::retrieved(page.finish(more), 1, quoted.len() < wanted.len()))
}

pub(super) fn search(arguments: &Search, reader: &SessionReader, cap: u64) -> Result<Answer, Stop> {
    let limit = positive("limit", arguments.limit, 10)?.min(MOST_ENTRIES);
    let query = Query::new(&arguments.query).map_err(ToolOutput::error)?;
    let (filter, windows) = (arguments.narrowing.filter()?, reader.windows()?.len() as i64);
    if filter.window.is_some_and(|window| !(1..=windows).contains(&window)) {
        return refuse(format!("`window_id` runs from 1 to {windows}. Leave it out to search them all."));
    }
    let hits = reader.search(&query, &filter, limit)?;
    if hits.is_empty() {
        let advice = "Nothing matches. Try other words, part of a name, or no filters; or browse with history_list_items.";
        return Ok(Answer::retrieved(if has_history(reader)? { advice } else { NO_HISTORY }, 0, false));
    }
    let mut page = Page::new(cap);
    for hit in &hits {
        if quote(&mut page, hit.window, &hit.item, hit.offset_chars, &hit.snippet).is_none() {
            break;
        }
    }
    let (shown, left_out) = (page.len(), hits.len() - page.len());
    let footer = match left_out {
        0 => "history_read_item gives any of these in full.".to_owned(),
        _ => format!(
            "{left_out} weaker matches did not fit: narrow the query. history_read_item gives an item in full."
        ),
    };
    Ok(Answer::retrieved(page.finish(Some(footer)), shown, left_out > 0))
}

/// Whether the session has any history. Instructions alone do not count.
fn has_history(reader: &SessionReader) -> Result<bool, Stop> {
    for source in [Source::User, Source::Model, Source::Tool, Source::Summary] {
        let filter = Filter { role: Some(source.role_name().to_owned()), ..Filter::default() };
        if !reader.item_ids(&filter, false, 1)?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `offset` says where to read from for more of `text`. It is left out if that is the item's start.
fn quote<'a>(page: &mut Page, window: u32, item: &Item, offset: usize, text: &'a str) -> Option<&'a str> {
    let (id, window) = (item.id.to_string(), window.to_string());
    let offset = (offset > 0).then(|| offset.to_string());
    let covers = item.covers.map(|(first, last)| format!("{first}-{last}"));
    let mut attributes =
        vec![("item_id", id.as_str()), ("window_id", &window), ("role", item.source.role_name())];
    attributes.extend(item.tool_name().map(|name| ("tool_name", name)));
    attributes.extend(covers.as_deref().map(|covers| ("covers_items", covers)));
    attributes.extend(offset.as_deref().map(|offset| ("offset_chars", offset)));
    page.quote(Frame::Item, &attributes, text)
}

fn text_of(item: &Item) -> String {
    let mut text = redact(&item.text()).into_owned();
    if item.opaque_kind().is_some() {
        text.push_str("[the provider's own block, which cannot be read]");
    }
    if item.parts().iter().any(|part| matches!(part, Part::Image(_))) {
        text.push_str("\n[with an image, which cannot be shown here]");
    }
    if item.parts().iter().any(|part| matches!(part, Part::File { .. })) {
        text.push_str("\n[with a file, which cannot be shown here]");
    }
    text
}

fn first_characters(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}
