//! What to show.

use serde::{Deserialize, Serialize};

use crate::types::Activity;

/// What the page shows. Of `find`, `item`, `skill`, `view` and the students, the first that is given decides.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PageOptions {
    /// The students of the class. By default everyone, if they are few enough to be one.
    pub class: Option<Vec<String>>,
    /// Or else a stored class.
    pub class_name: Option<String>,
    /// A student to show in detail.
    pub student: Option<String>,
    /// The unit: a node of any level.
    pub within: Option<String>,
    /// A part of the page, on its own.
    pub view: Option<PageView>,
    /// An item to look up.
    pub item: Option<String>,
    /// A skill to look up.
    pub skill: Option<String>,
    /// Words to search for among the names of students, classes, units, skills and items.
    pub find: Option<String>,
    /// Which page of a long list, from 1.
    pub page: Option<usize>,
    /// A running daemon's figures. With them, the page keeps itself current.
    pub live: Option<Activity>,
    /// Whether the page is served, so that its links lead somewhere.
    pub links: bool,
    /// The reader may see the students of `class_name`, and no figure of any other.
    pub class_only: bool,
}

/// A part of the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum PageView {
    /// Health, what was left out, and how well the model predicts
    Overview,
    /// The class
    Class,
    /// Suspect keys, branches and learning curves
    Content,
    /// Every item, from the most suspect
    Items,
    /// Every skill's learning curve, from the most practised
    Skills,
}

impl PageView {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Overview => "overview",
            Self::Class => "class",
            Self::Content => "content",
            Self::Items => "items",
            Self::Skills => "skills",
        }
    }
}

impl PageOptions {
    /// Whether it asks for figures that come from all students.
    pub(crate) fn is_about_content(&self) -> bool {
        self.item.is_some()
            || self.skill.is_some()
            || matches!(self.view, Some(PageView::Content | PageView::Items | PageView::Skills))
    }
}
