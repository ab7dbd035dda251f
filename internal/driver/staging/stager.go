package staging

import (
	"runtime"
	"runtime/debug"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
)

// stager is one thread of a staged copy.
type stager struct {
	// number is its place in the crew.
	number int
	gpu    GPU
	tasks  chan task
	// node is the NUMA node that the thread is bound to, or host.AnyNode.
	node int
	// stream is for the chunks that the kernel took and did not move.
	stream driver.Stream
}

func startStager(number int, connect func() (GPU, error)) *stager {
	s := &stager{number: number, tasks: make(chan task, 1), node: host.AnyNode}
	go s.serve(connect)
	return s
}

// serve does tasks until the stager is dismissed. It never unlocks its thread, so Go ends the
// thread with it, and no other goroutine inherits the context or the NUMA binding.
func (s *stager) serve(connect func() (GPU, error)) {
	runtime.LockOSThread()
	debug.SetPanicOnFault(true)
	setUpErr := s.setUp(connect)
	for t := range s.tasks {
		err := setUpErr
		if err == nil {
			err = s.run(t)
		}
		if err != nil {
			t.job.abandon()
		}
		t.results <- err
		if t.job.maySpin {
			spinWhileEmpty(s.tasks, stagerSpin)
		}
	}
}

func (s *stager) setUp(connect func() (GPU, error)) error {
	var err error
	s.gpu, err = connect()
	if err != nil {
		return err
	}
	// The stream is non-blocking, so that it does not wait for the legacy stream.
	s.stream, err = s.gpu.NewStream(true, 0)
	return err
}

func (s *stager) run(t task) (err error) {
	defer func() {
		if recover() != nil {
			err = host.ErrMemoryGone
		}
	}()
	if s.node != t.job.node {
		if err := host.BindThread(t.job.node); err != nil {
			return err
		}
		s.node = t.job.node
	}
	return t.work(s, t.job)
}
