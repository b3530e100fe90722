//! A model of `helper/host.ps1` and its parts. A job prints `output_of` its command, a little each
//! tick, and ends when that is done and its input is closed.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::helper::Helper;
use crate::message::{FIRST_WANT, pack, unpack};
use crate::{CONTROL, Channel};

/// A command is the seed of its output, which is text with many spaces.
pub fn output_of(command: &str) -> [Vec<u8>; 2] {
    let mut random = Rng::with_seed(command.parse().unwrap());
    [(); 2].map(|()| {
        let longest = [1, 50, 2000, 20_000][random.usize(..4)];
        (0..random.usize(..longest)).map(|_| b"   \nabcdefgh.!"[random.usize(..14)]).collect()
    })
}

pub struct Folder {
    output: [Vec<u8>; 2],
    pub written: [usize; 2],
    pub input: Vec<u8>,
    is_input_open: bool,
    pub verdict: &'static str,
}

#[derive(Default)]
struct Watch {
    told: String,
    /// Each is a channel, a stream and a range.
    wants: Vec<(Channel, usize, usize, usize)>,
}

#[derive(Default)]
pub struct JobHost {
    pub folders: BTreeMap<String, Folder>,
    watches: BTreeMap<String, Watch>,
    /// The id of each job that was started.
    pub started: Vec<String>,
}

impl JobHost {
    pub fn on_new_terminal(&mut self) {
        self.watches.clear();
    }

    /// With the power go the folders of running jobs, if `loses_folders`.
    pub fn restart(&mut self, loses_folders: bool) {
        self.folders.retain(|_, folder| !(loses_folders && folder.verdict == "running"));
        for folder in self.folders.values_mut().filter(|folder| folder.verdict == "running") {
            folder.verdict = "lost";
        }
    }

    pub fn work(&mut self, random: &mut Rng) {
        for folder in self.folders.values_mut().filter(|folder| folder.verdict == "running") {
            for (written, output) in folder.written.iter_mut().zip(&folder.output) {
                *written = output.len().min(*written + random.usize(..1500));
            }
            let is_written = folder.written == folder.output.each_ref().map(Vec::len);
            if is_written && !folder.is_input_open && random.u8(..8) == 0 {
                folder.verdict = "7";
            }
        }
    }

    pub fn serve(&mut self, helper: &mut Helper) {
        while let Some((_, request)) = helper.requests.pop_front() {
            self.act_on(&request.split(':').collect::<Vec<_>>());
        }
        self.watches.retain(|id, watch| watch.send_news(id, self.folders.get(id), helper));
    }

    fn act_on(&mut self, fields: &[&str]) {
        let number = |field: &str| field.parse::<usize>().unwrap_or(0);
        let id = fields.get(1).copied().unwrap_or_default();
        match (fields, self.folders.get_mut(id)) {
            (&["run", _, channel, _, _, flags, _, _, packed], folder) => {
                let (channel, end) =
                    (channel.parse::<Channel>().unwrap(), FIRST_WANT.try_into().unwrap());
                let wants = [(channel, 0, 0, end), (channel + 1, 1, 0, end)];
                self.watches.entry(id.into()).or_default().wants.extend(wants);
                if folder.is_none() {
                    self.start(id, &String::from_utf8(unpack(packed).unwrap()).unwrap(), flags);
                }
            }
            (["watch", _], _) => self.watches.entry(id.into()).or_default().told.clear(),
            (&["want", _, channel, stream, from, to], _) => {
                let want = (channel.parse().unwrap(), number(stream), number(from), number(to));
                self.watches.entry(id.into()).or_default().wants.push(want);
            }
            (&["input", _, from, _, packed], Some(folder)) => {
                let new = folder.input.len().checked_sub(number(from)).expect("no hole");
                folder.input.extend(unpack(packed).unwrap().iter().skip(new));
            }
            (["eof", _], Some(folder)) => folder.is_input_open = false,
            (["stop", _], Some(folder)) if folder.verdict == "running" => {
                folder.verdict = "stopped";
            }
            (["release", _], Some(folder)) if folder.verdict != "running" => {
                self.folders.remove(id);
            }
            (["skip", _], _) => self.watches.clear(),
            _ => {}
        }
    }

    fn start(&mut self, id: &str, command: &str, flags: &str) {
        let (output, is_input_open) = (output_of(command), flags.contains('i'));
        let folder = Folder {
            output,
            written: [0; 2],
            input: Vec::new(),
            is_input_open,
            verdict: "running",
        };
        self.folders.insert(id.into(), folder);
        self.started.push(id.into());
    }
}

impl Watch {
    /// Returns whether there may be more.
    fn send_news(&mut self, id: &str, folder: Option<&Folder>, helper: &mut Helper) -> bool {
        let Some(Folder { output, written, input, is_input_open, verdict }) = folder else {
            helper.send(CONTROL, &format!("job:{id}:missing:0:0:0:0:0"));
            return false;
        };
        let [stdout, stderr] = if *verdict == "running" { [0; 2] } else { *written };
        let state = format!(
            "job:{id}:{verdict}:0:{stdout}:{stderr}:{}:{}",
            input.len(),
            u8::from(*is_input_open)
        );
        if state != self.told {
            helper.send(CONTROL, &state);
            self.told = state;
        }
        for (channel, stream, from, to) in &mut self.wants {
            let end = written[*stream].min(*to);
            if *from < end {
                helper.send(
                    *channel,
                    &format!("data:{id}:{stream}:{from}:{}", pack(&output[*stream][*from..end])),
                );
                *from = end;
            }
        }
        *verdict == "running"
    }
}
