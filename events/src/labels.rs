//! The small vocabularies that events are labelled with.

/// Defines an enum whose variants each have one name, shared by JSON, metric labels and `Display`.
macro_rules! labels {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            /// Every value, in a fixed order.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The name used in JSON, files and metric labels.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }

            /// The value with exactly this name.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.as_str() == name)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }
    };
}

pub(crate) use labels;

labels! {
    /// A unit's side in a rollout's comparison. An excluded unit is not compared.
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(rename_all = "snake_case"))]
    Arm {
        /// Gets the rollout's values.
        Treatment = "treatment",
        /// In the audience, but not yet in the rollout.
        Control = "control",
        /// Something other than the bucket decides its flags, so it is never judged.
        Excluded = "excluded",
    }
}

labels! {
    /// Why a unit is in neither arm.
    Exclusion {
        /// The user's own choice differs from the rollout's value.
        OptedOut = "opted_out",
        /// The user chose the rollout's value for themselves.
        OptedIn = "opted_in",
        /// This agent cannot follow a value that the rollout sets.
        Unsupported = "unsupported",
        /// Another flag makes the rollout's values idle.
        NoEffect = "no_effect",
        /// One of the rollout's flags is killed.
        Killed = "killed",
        /// A rule decides one of the rollout's flags.
        Rule = "rule",
        /// A prerequisite that the rollout does not set is off.
        Prerequisite = "prerequisite",
        /// The user is in an earlier stage's cohort, and keeps the values.
        EarlierCohort = "earlier_cohort",
        /// The agent has yet to fetch a list of ids that the arms depend on.
        MissingList = "missing_list",
        /// The agent gave no reason, or one that this release does not know.
        #[serde(other)]
        Other = "other",
    }
}

labels! {
    /// How a full context window is replaced.
    Strategy {
        /// A model summarises the whole window.
        Summary = "summary",
        /// The provider's own compaction.
        Provider = "provider",
        /// A model summarises the oldest part of the window.
        Incremental = "incremental",
        /// Old tool results give way to references.
        Masking = "masking",
        /// An empty window, with history and notes to look things up in.
        FreshWindow = "fresh_window",
        /// A strategy that this release does not know.
        #[serde(other)]
        Other = "other",
    }
}

labels! {
    /// What started a compaction.
    Trigger {
        /// The window reached its limit.
        Auto = "auto",
        /// The host or its user asked.
        Manual = "manual",
        /// The model called `new_context`.
        Model = "model",
        /// The provider refused a request as too long.
        Overflow = "overflow",
        /// A trigger that this release does not know.
        #[serde(other)]
        Other = "other",
    }
}

labels! {
    /// How a compaction ended.
    CompactionOutcome {
        /// The chosen strategy made a window that fits.
        Ok = "ok",
        /// The chosen strategy could not, and a simpler one did.
        Fallback = "fallback",
        /// No new window was made.
        Failed = "failed",
        /// The host's hook refused it.
        Vetoed = "vetoed",
        /// An outcome that this release does not know.
        #[serde(other)]
        Other = "other",
    }
}
