//! Training under `mpirun`, with real ranks.

use super::*;

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_refuses_to_race_itself() {
    let sandbox = sandbox();
    let mut command = sandbox.command(&["train", "--data", "news.csv", "--out", "model"]);
    let output = command.env("OMPI_COMM_WORLD_SIZE", "2").output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("--features mpi")
    );
}

#[cfg(feature = "mpi")]
mod with_mpi {
    use std::time::Instant;

    use super::*;

    /// `ranks` is one command line for each rank.
    fn mpirun(sandbox: &Sandbox, ranks: &[&str]) -> Command {
        let mut command = Command::new("mpirun");
        command.args(["--oversubscribe", "--bind-to", "none", "--mca", "btl", "self,vader"]);
        for (rank, line) in ranks.iter().enumerate() {
            command.args((rank > 0).then_some(":")).args(["-n", "1", env!("CARGO_BIN_EXE_threatsift")]);
            command.args(line.split(' ')).args(["--threads", "1"]);
        }
        command.envs(["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"].map(|name| (name, "1")));
        command.current_dir(sandbox.path("")).stdin(Stdio::null());
        command
    }

    fn messages(mut command: Command, succeeds: bool) -> String {
        let output = command.output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.success(), succeeds, "{messages}");
        messages
    }

    #[test]
    fn ranks_match_one_process_with_their_joint_batch() {
        for (command, count) in [
            ("train --epochs 2 --class-weights balanced", 2),
            ("train --epochs 1 --device reference", 2),
            ("pretrain --steps 25 --objectives mlm", 2),
            ("pretrain --steps 25 --objectives mlm", 3),
        ] {
            let sandbox = sandbox();
            let line = format!("{command} --data links.csv {TINY} --precision f32 --dropout 0");
            run(&sandbox, &format!("{line} --batch {} --out one", 5 * count)).exits(0);
            let said =
                messages(mpirun(&sandbox, &vec![&*format!("{line} --batch 5 --out many"); count]), true);
            assert_eq!(said.matches("wrote many").count(), 1, "{said}");
            assert_alike(&sandbox, "one", "many");
        }
    }

    #[test]
    fn a_job_whose_rank_is_killed_fails_quickly_and_resumes() {
        let sandbox = sandbox();
        let line = format!(
            "pretrain --steps 40 --batch 4 --mlm-first 0.5 --data links.csv {TINY} --checkpoint-every 0"
        );
        messages(mpirun(&sandbox, &[&*format!("{line} --out whole"); 2]), true);

        let line = format!("{line} --out killed");
        let mut job = mpirun(&sandbox, &[&*line; 2]).stderr(Stdio::null()).spawn().unwrap();
        wait_for(&sandbox.path("killed.checkpoint"), &mut job);
        let newest_rank = ["-KILL", "--newest", "--parent", &job.id().to_string()];
        assert!(Command::new("pkill").args(newest_rank).status().unwrap().success());
        let killed = Instant::now();
        assert!(!job.wait().unwrap().success() && killed.elapsed() < Duration::from_secs(30));
        assert!(!sandbox.path("killed").exists());

        assert!(messages(mpirun(&sandbox, &[&*line; 2]), true).contains("resuming from step"));
        assert!(weights(&sandbox, "whole") == weights(&sandbox, "killed"));
    }

    #[test]
    fn a_rank_with_other_data_or_none_ends_the_job() {
        let sandbox = sandbox();
        let [own, other, none] =
            ["news", "moods", "lost"].map(|name| format!("train --data {name}.csv --out m {TINY}"));
        assert!(messages(mpirun(&sandbox, &[&own, &other]), false).contains("rank 1 has other data"));
        assert!(messages(mpirun(&sandbox, &[&own, &none]), false).contains("lost.csv"));
        assert!(!sandbox.path("m").exists());
    }
}
