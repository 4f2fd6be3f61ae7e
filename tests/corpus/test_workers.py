import subprocess

import psutil


def test_workers_give_the_same_output_though_one_is_killed(detect, start, write, sentences):
    posts = write("posts.csv", "text\n" + "\n".join(sentences(3000)))
    own = write("own.csv", "lemma,domain\nsoar,flight\n")
    flags = ["--model", "bilstm-crf", "--domains", str(own)]
    process = start(str(posts), *flags, "--workers", "2", stdout=subprocess.PIPE)
    first = process.stdout.readline()  # the rest waits for room in the pipe
    children = psutil.Process(process.pid).children()
    victim, _ = (child for child in children if "--multiprocessing-fork" in child.cmdline())
    victim.kill()
    assert (first + process.stdout.read()).decode() == detect(posts, *flags).out
    assert process.wait() == 0


def test_no_workers_is_refused(detect, write):
    assert "must be at least 1" in detect(write("a.txt", "Go."), "--workers", "0").err
