//! The daemon's bounded channel.

use std::sync::mpsc;

use grainwise::{Daemon, DaemonOptions, DaemonSettings, Engine, Error, Export, Options, Outcome, Response, Time};

use crate::support::{Folder, export, simulated};

#[test]
fn threads_that_send_the_same_responses_apply_each_once_and_read_their_own_writes() {
    let (folder, (options, responses)) = (Folder::new(), simulated(6, 50));
    let daemon =
        Daemon::start(Engine::open(folder.path("state"), &options).unwrap(), DaemonOptions::default()).unwrap();
    let send_all = || {
        let send = |(n, response): (usize, &Response)| {
            let response = Response { id: response.id.clone().filter(|_| n % 2 == 0), ..response.clone() };
            let verdict = daemon.sender().send(vec![response.clone()]).unwrap().wait().unwrap().remove(0);
            assert!(
                daemon.engine().responses(&response.student).unwrap().iter().any(|past| past.time == response.time)
            );
            usize::from(verdict.status == Outcome::Applied)
        };
        responses.iter().enumerate().map(send).sum::<usize>()
    };
    let applied: usize = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(send_all)).map(|thread| thread.join().unwrap()).iter().sum()
    });
    assert_eq!((applied, daemon.engine().status().responses, daemon.sender().activity().duplicates), (300, 300, 900));
}

#[test]
fn a_full_queue_refuses_and_stopping_answers_all_that_was_queued() {
    let settings = DaemonSettings { queue: 2, ..DaemonSettings::default() };
    let engine = Engine::in_memory(&Options::default()).unwrap();
    let daemon = Daemon::start(engine.clone(), DaemonOptions { settings, ..DaemonOptions::default() }).unwrap();
    let (sender, one) = (daemon.sender(), |n| vec![Response::new("s1", "q1", true).at(Time(n))]);
    let ((entered, is_held), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    sender.try_send_with(one(0), move |_| _ = (entered.send(()), released.recv())).unwrap();
    is_held.recv().unwrap();

    let receipts = [1, 2].map(|n| sender.try_send(one(n)).unwrap());
    assert!(matches!(sender.try_send(one(3)), Err(Error::Busy)));
    assert_eq!(sender.activity().queued, 2);
    drop(release);
    daemon.stop().unwrap();
    assert_eq!(receipts.map(|receipt| receipt.wait().unwrap()[0].status), [Outcome::Applied; 2]);
    assert!(matches!(sender.send(one(4)), Err(Error::Halted(_))));
    assert_eq!(engine.status().responses, 3);
}

#[test]
fn requests_that_overtake_each_other_arrive_in_the_order_in_which_they_are_learned() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    // A long request is still being checked while short ones, stamped after it, go in.
    let long: Vec<_> = (0..30_000).map(|n| Response::new(format!("s{}", n % 100), "q", true)).collect();
    std::thread::scope(|scope| {
        let sender = scope.spawn(|| engine.observe_all(&long).unwrap());
        while !sender.is_finished() {
            engine.observe(&Response::new("s0", "short", true)).unwrap();
        }
    });
    let export = export(&engine, Export::Responses);
    let times = export.lines().skip(1).map(|line| line.split(',').nth(2).unwrap().parse::<Time>().unwrap());
    assert!(times.is_sorted() && !export.contains("ends_delivery"));
}
