//! Jobs through stalls, drops, and restarts of either end: no wrong byte, no second run, no hang.

use std::time::Duration;

use fastrand::Rng;

use super::job_host::{JobHost, output_of};
use super::wire::{Terminal, Wire};
use crate::{Client, Installed, JobKey, Order, Piece, Reading, ReadyHelper, Verdict};

const RUNS: u64 = 600;
const FAULTS_A_RUN: u32 = 6;
/// Far less than any real PC needs to start and to open a terminal.
const BOOT_TIME: Duration = Duration::from_secs(2);

/// What a caller does with one job, and what it has seen.
struct Reader {
    id: String,
    key: JobKey,
    is_following: bool,
    input: Vec<u8>,
    is_stopped: bool,
    /// Its controller has restarted, and with that the order and the input are gone.
    is_attached: bool,
    read: [Vec<u8>; 2],
}

struct World {
    seed: u64,
    random: Rng,
    wire: Wire,
    now: Duration,
    host: JobHost,
    client: Client,
    terminal: Option<Terminal>,
    stalled_until: Duration,
    readers: Vec<Reader>,
    restarted_at: Option<Duration>,
}

impl World {
    fn start_job(&mut self) {
        let random = &mut self.random;
        let (id, is_following) = (random.u32(..).to_string(), random.bool());
        let input: Vec<u8> =
            (0..[0, 0, 5, 6000][random.usize(..4)]).map(|_| random.u8(..)).collect();
        let order = Order {
            command: id.clone(),
            is_input_open: !input.is_empty(),
            // The model enforces no timeout, and a job that waits for input could pass for stuck.
            timeout: input.is_empty().then(|| Duration::from_millis(random.u64(..60_000))),
            ..Order::default()
        };
        let reading = if is_following { Reading::Follow } else { Reading::Ends { cap: 10_000 } };
        let key = self.client.add(id.clone(), Some(order), reading);
        let job = self.client.job(key).unwrap();
        job.input.push(&input);
        job.input.end();
        let read = Default::default();
        self.readers.push(Reader {
            id,
            key,
            is_following,
            input,
            is_stopped: false,
            is_attached: false,
            read,
        });
    }

    fn drop_link(&mut self) {
        self.client.disconnect();
        self.terminal = None;
    }

    fn strike(&mut self) {
        match self.random.u8(..10) {
            0..=3 => self.drop_link(),
            4 | 5 => self.stalled_until = self.now + Duration::from_secs(self.random.u64(..45)),
            6 => {
                self.drop_link();
                self.host.restart(self.random.bool());
                self.now += BOOT_TIME;
                self.restarted_at = Some(self.now.saturating_sub(BOOT_TIME));
            }
            7 => self.restart_controller(),
            8 if !self.readers.is_empty() => {
                let reader = self.readers.swap_remove(self.random.usize(..self.readers.len()));
                self.client.abandon(reader.key);
            }
            _ => {
                if let Some(reader) = self.readers.first_mut() {
                    reader.is_stopped = true;
                    self.client.job(reader.key).unwrap().stop();
                }
            }
        }
    }

    fn restart_controller(&mut self) {
        (self.client, self.terminal) = (Client::default(), None);
        for reader in &mut self.readers {
            reader.key = self.client.add(reader.id.clone(), None, Reading::Follow);
            (reader.is_attached, reader.is_following, reader.read) =
                (true, true, Default::default());
            self.client.job(reader.key).unwrap().input.end();
        }
    }

    fn tick(&mut self) {
        let Self { now, wire, client, random, host, restarted_at, .. } = self;
        host.work(random);
        let terminal = self.terminal.get_or_insert_with(|| {
            let (terminal, link) = Terminal::open(*now, wire, &[]);
            let uptime = restarted_at.map_or(Duration::MAX, |at| now.saturating_sub(at));
            client.connect(*now, ReadyHelper { link, installed: Installed::default(), uptime });
            host.on_new_terminal();
            terminal
        });
        if *now >= self.stalled_until {
            let frame = terminal.tick(*now, random, |now| client.transmit(now));
            assert!(client.on_rows(*now + wire.tick, &frame.rows), "seed {}", self.seed);
        }
        host.serve(&mut terminal.helper);
        *now += wire.tick;
        if client.link().unwrap().is_dead(*now) {
            self.drop_link();
        }
    }

    /// Returns whether the job is over, having checked all that it gave.
    fn read(&mut self, reader: &mut Reader) -> bool {
        let (job, seed) = (self.client.job(reader.key).unwrap(), self.seed);
        while let Some((stream, piece)) = reader.is_following.then(|| job.take()).flatten() {
            let Piece::Bytes(bytes) = piece else { panic!("seed {seed}: a gap") };
            reader.read[stream].extend(bytes);
        }
        let Some(end) = job.end().filter(|_| job.is_complete()) else { return false };
        let folder = self.host.folders.get(&reader.id);
        let is_explained = match end.verdict {
            Verdict::Exited(7) => reader.is_attached || folder.unwrap().input == reader.input,
            Verdict::Stopped => reader.is_stopped,
            Verdict::Lost => self.restarted_at.is_some(),
            Verdict::Missing => {
                self.restarted_at.is_some() || reader.is_attached || reader.is_stopped
            }
            _ => false,
        };
        assert!(is_explained, "seed {seed}: {end:?}");

        let kept = job.take_ends();
        for (stream, output) in output_of(&reader.id).iter().enumerate() {
            let (ends, read) = (&kept[stream], &reader.read[stream]);
            assert!(output.starts_with(read) && output.starts_with(&ends.head), "seed {seed}");
            let Some(folder) = folder else { continue };
            let written = &output[..folder.written[stream]];
            if reader.is_following {
                assert_eq!(read, written, "seed {seed}");
            } else {
                assert!(written.ends_with(&ends.tail), "seed {seed}");
                let length = (ends.head.len() + ends.tail.len()) as u64 + ends.omitted;
                assert_eq!(length, written.len() as u64, "seed {seed}");
            }
        }
        self.client.abandon(reader.key);
        true
    }
}

fn simulate(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let wire = match Wire::random(&mut random) {
        wire if seed % 4 > 1 => wire,
        wire => wire.like_reference(if seed % 4 == 1 { 10 } else { 1 }),
    };
    let (mut jobs, mut faults) = (random.u32(1..5), FAULTS_A_RUN);
    let mut world = World {
        seed,
        random,
        wire,
        now: Duration::ZERO,
        host: JobHost::default(),
        client: Client::default(),
        terminal: None,
        stalled_until: Duration::ZERO,
        readers: Vec::new(),
        restarted_at: None,
    };
    for tick in 0.. {
        assert!(tick < 60_000, "seed {seed} is stuck: {:?}", world.wire);
        if jobs > 0 && world.random.u8(..20) == 0 {
            world.start_job();
            jobs -= 1;
        }
        if faults > 0 && world.random.u8(..25) == 0 {
            world.strike();
            faults -= 1;
        }
        world.tick();
        let mut readers = std::mem::take(&mut world.readers);
        readers.retain_mut(|reader| !world.read(reader));
        world.readers = readers;
        if jobs == 0 && world.client.jobs().next().is_none() && world.client.released().is_empty() {
            break;
        }
    }
    let mut started = world.host.started.clone();
    started.sort();
    started.dedup();
    assert_eq!(started.len(), world.host.started.len(), "seed {seed}: a job ran twice");
}

#[test]
fn jobs_run_once_and_their_output_is_exact() {
    (0..RUNS).for_each(simulate);
}
