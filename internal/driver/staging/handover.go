package staging

// This file hands a job to the stagers, and collects their results.
//
// To wake a dozen sleeping threads, and then their caller, can take longer than the link needs for 8 MiB. So
// whoever waits first spins for a while, and a copy that closely follows another wakes nobody.

import (
	"cmp"
	"runtime"
	"time"
)

const (
	// stagerSpin is how long a stager looks for its next task before it sleeps.
	stagerSpin = 500 * time.Microsecond
	// callerSpin is how long the caller looks for a result. After that, the cost of waking it is under 1%.
	callerSpin = 10 * time.Millisecond
)

// task is one stager's share of a job.
type task struct {
	job     *job
	work    func(*stager, *job) error
	results chan<- error
}

// handOut has some stagers start on a job, and returns the channel that will have a result from each.
func handOut(stagers []*stager, j *job, work func(*stager, *job) error) chan error {
	results := make(chan error, len(stagers))
	for _, s := range stagers {
		s.tasks <- task{job: j, work: work, results: results}
	}
	return results
}

// collect returns when all of those stagers have finished with the job's memory, even after an error.
func collect(results chan error, j *job) error {
	var firstErr error
	for range cap(results) {
		if j.maySpin {
			spinWhileEmpty(results, callerSpin)
		}
		firstErr = cmp.Or(firstErr, <-results)
	}
	return firstErr
}

// pause is called in a loop that waits for another of the job's threads, which may need this one's CPU.
func (j *job) pause() {
	if !j.maySpin {
		runtime.Gosched()
	}
}

// spinWhileEmpty returns once a buffered channel has something in it, or after some time.
func spinWhileEmpty[T any](channel chan T, longest time.Duration) {
	start := time.Now()
	for len(channel) == 0 && time.Since(start) < longest {
		continue
	}
}
