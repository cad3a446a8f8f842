//! Any request, as it travels to another process.

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::{
    analysis::{RunFit, RunStudy},
    classes::{EditClass, ListClasses, ListStudents, SetClasses},
    corrections::{
        Backup, Erase, ImportParameters, ListErasable, Reconfigure, ResetItem, SetFrozen, SetPin, VoidResponse,
    },
    courses::{ListCourses, OpenCourse},
    decisions::{AcceptPlacement, MergeStudents, ResetStudent, SetOverride},
    page::GetPage,
    queries::{GetBlame, GetClass, GetDue, GetForecast, GetNext, Predict},
    request::{Api, Request},
    state::{Check, ExportTable, GetChanges, GetSettings, GetStatus},
    students::{GetMastery, GetProfile, GetResponses, IsNew},
};
use crate::types::Result;

macro_rules! envelope {
    ($($request:ident),*) => {
        #[derive(Serialize, Deserialize)]
        pub(crate) enum Envelope {
            $($request($request)),*
        }

        $(impl From<$request> for Envelope {
            fn from(request: $request) -> Self {
                Self::$request(request)
            }
        })*

        impl Request for Envelope {
            /// The JSON of the inner request's reply.
            type Reply = Box<RawValue>;

            fn cells(&self, api: &Api) -> Result<usize> {
                match self {
                    $(Self::$request(request) => request.cells(api)),*
                }
            }

            fn answer(self, api: Api) -> Result<Self::Reply> {
                let json = match self {
                    $(Self::$request(request) => to_raw_value(&request.answer(api)?)),*
                };
                Ok(json.expect("replies are plain data"))
            }
        }
    };
}

envelope! {
    GetStatus, GetSettings, GetChanges, ExportTable, GetPage, Check,
    GetProfile, IsNew, GetMastery, GetResponses,
    Predict, GetBlame, GetNext, GetDue, GetClass, GetForecast,
    RunFit, RunStudy,
    ListStudents, ListClasses, SetClasses, EditClass, ListCourses, OpenCourse,
    SetOverride, ResetStudent, AcceptPlacement, MergeStudents,
    SetPin, VoidResponse, SetFrozen, ResetItem, ImportParameters, Backup, Erase, ListErasable, Reconfigure
}
