//! Three gateways and three sidecars on one store, any of which can be killed while it works.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::serving_a_gateway::start;
use crate::support::{Home, MockModel, Postgres, Process, Server, Sidecar};

pub(super) const REPLICAS: usize = 3;

pub(super) struct Fleet<'a> {
    gateways: [Mutex<(Process, String)>; REPLICAS],
    /// Each with the number of those that it replaced.
    sidecars: [Mutex<(Sidecar, u32)>; REPLICAS],
    /// Apart from the sidecars, so that one can be killed in the middle of a call.
    sidecar_ids: [Mutex<Pid>; REPLICAS],
    /// It grows when the database goes and when it is back, so it is odd meanwhile.
    outages: AtomicU64,
    pub home: Home,
    model: &'a MockModel,
}

/// One life of one sidecar.
#[derive(Clone, Copy)]
pub(super) struct SidecarId(usize, u32);

/// Why a call got no result.
#[derive(Debug, PartialEq)]
pub(super) enum Fault {
    Killed,
    Refused(Value),
}

impl<'a> Fleet<'a> {
    pub(super) fn start(plane: &Server, postgres: &Postgres, model: &'a MockModel) -> Self {
        let mut home = plane.home_of("fleet", "agent");
        home.set("TRANSOM_STORE", &postgres.url());
        let sidecars = [(); REPLICAS].map(|()| Sidecar::start(&home, ""));
        Self {
            sidecar_ids: sidecars.each_ref().map(|sidecar| sidecar.pid().into()),
            sidecars: sidecars.map(|sidecar| (sidecar, 0).into()),
            gateways: [(); REPLICAS].map(|()| start(&home, model, "").into()),
            outages: AtomicU64::new(0),
            home,
            model,
        }
    }

    /// Kills a replica with SIGKILL, and starts another. The first three are the gateways.
    pub(super) fn replace(&self, replica: usize) {
        let Some(index) = replica.checked_sub(REPLICAS) else {
            let mut gateway = self.gateways[replica].lock().unwrap();
            gateway.0.kill();
            *gateway = start(&self.home, self.model, "");
            return;
        };
        let mut id = self.sidecar_ids[index].lock().unwrap();
        kill_process(*id, Signal::KILL).unwrap();
        let mut sidecar = self.sidecars[index].lock().unwrap();
        *sidecar = (Sidecar::start(&self.home, ""), sidecar.1 + 1);
        *id = sidecar.0.pid();
    }

    pub(super) fn during_outage(&self, outage: impl FnOnce()) {
        self.outages.fetch_add(1, SeqCst);
        outage();
        self.outages.fetch_add(1, SeqCst);
    }

    /// Also says whether the database was down for any of that time.
    pub(super) fn watching_outages<T>(&self, work: impl FnOnce() -> T) -> (T, bool) {
        let before = self.outages.load(SeqCst);
        (work(), before % 2 == 1 || before != self.outages.load(SeqCst))
    }

    pub(super) fn any_gateway(&self, dice: &mut fastrand::Rng) -> String {
        self.gateways[dice.usize(..REPLICAS)].lock().unwrap().1.clone()
    }

    pub(super) fn any_sidecar(&self, dice: &mut fastrand::Rng) -> SidecarId {
        let index = dice.usize(..REPLICAS);
        SidecarId(index, self.sidecars[index].lock().unwrap().1)
    }

    pub(super) fn call(
        &self,
        SidecarId(index, life): SidecarId,
        method: &str,
        params: Value,
    ) -> Result<Value, Fault> {
        let mut sidecar = self.sidecars[index].lock().unwrap();
        if sidecar.1 != life {
            return Err(Fault::Killed);
        }
        let answer = sidecar.0.try_call(method, params).ok_or(Fault::Killed)?;
        match answer.get("error") {
            Some(error) => Err(Fault::Refused(error.clone())),
            None => Ok(answer["result"].clone()),
        }
    }
}
