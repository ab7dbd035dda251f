package driver

import (
	"errors"
	"fmt"

	"github.com/gpulab/gpulab/internal/host"
)

// Code is a CUresult.
type Code int

// The codes that gpulab acts on or explains.
const (
	InvalidValue       Code = 1
	OutOfMemory        Code = 2
	StubLibrary        Code = 34
	DeviceUnavailable  Code = 46
	NoDevice           Code = 100
	InvalidDevice      Code = 101
	InvalidImage       Code = 200
	InvalidContext     Code = 201
	NoBinaryForGPU     Code = 209
	PeerUnsupported    Code = 217
	InvalidPTX         Code = 218
	UnsupportedPTX     Code = 222
	InvalidHandle      Code = 400
	NotFound           Code = 500
	NotReady           Code = 600
	IllegalAddress     Code = 700
	OutOfResources     Code = 701
	PeerAlreadyEnabled Code = 704
	PeerNotEnabled     Code = 705
	AlreadyRegistered  Code = 712
	NotRegistered      Code = 713
	LaunchFailed       Code = 719
	NotSupported       Code = 801
	DriverMismatch     Code = 803
	CaptureUnsupported Code = 900
	CaptureInvalidated Code = 901
	CaptureUnjoined    Code = 904
	CaptureImplicit    Code = 906
	CaptureIsolation   Code = 905
)

// Explained gives each code its name in cuda.h, its cause and its remedy.
var Explained = map[Code]struct{ Name, Text string }{
	InvalidValue:       {"INVALID_VALUE", "the driver refused the arguments; help() says what the call accepts"},
	OutOfMemory:        {"OUT_OF_MEMORY", "out of memory; ask for less, or free some of buffers()"},
	StubLibrary:        {"STUB_LIBRARY", "libcuda is the toolkit's stub; take its folder out of LD_LIBRARY_PATH"},
	DeviceUnavailable:  {"DEVICE_UNAVAILABLE", "another process has the GPU to itself; wait, or choose another"},
	NoDevice:           {"NO_DEVICE", "there is no GPU; check CUDA_VISIBLE_DEVICES"},
	InvalidDevice:      {"INVALID_DEVICE", "that device does not exist or cannot do this; see devices()"},
	InvalidImage:       {"INVALID_IMAGE", "that is not PTX, a cubin or a fatbin; make one with nvcc -ptx"},
	InvalidContext:     {"INVALID_CONTEXT", "that belongs to another context; use it where it was made"},
	NoBinaryForGPU:     {"NO_BINARY_FOR_GPU", "the module was compiled for another GPU; use PTX, or nvcc -arch=native"},
	PeerUnsupported:    {"PEER_ACCESS_UNSUPPORTED", "not supported here: these devices cannot reach each other"},
	InvalidPTX:         {"INVALID_PTX", "the PTX does not compile; mend it"},
	UnsupportedPTX:     {"UNSUPPORTED_PTX_VERSION", "the PTX is newer than the driver; use an older compiler, or a cubin"},
	InvalidHandle:      {"INVALID_HANDLE", "a stream, event or kernel belongs to another device, or cannot do this; see useDevice"},
	NotFound:           {"NOT_FOUND", "the module has no such name; declare it extern \"C\""},
	NotReady:           {"NOT_READY", "the GPU has not got there yet; wait with e:sync()"},
	IllegalAddress:     {"ILLEGAL_ADDRESS", "a kernel touched memory that it cannot reach"},
	OutOfResources:     {"LAUNCH_OUT_OF_RESOURCES", "the block needs too many registers; use a smaller block"},
	PeerAlreadyEnabled: {"PEER_ACCESS_ALREADY_ENABLED", "peer access is on already"},
	PeerNotEnabled:     {"PEER_ACCESS_NOT_ENABLED", "peer access is off already"},
	AlreadyRegistered:  {"HOST_MEMORY_ALREADY_REGISTERED", "part of that range is pinned already; unregister it first"},
	NotRegistered:      {"HOST_MEMORY_NOT_REGISTERED", "no registered range starts there; use the slice that was registered"},
	LaunchFailed:       {"LAUNCH_FAILED", "a kernel failed"},
	NotSupported:       {"NOT_SUPPORTED", "not supported here: this card, driver or system lacks it"},
	DriverMismatch:     {"SYSTEM_DRIVER_MISMATCH", "libcuda and the kernel module differ; reboot after a driver update"},
	CaptureUnsupported: {"STREAM_CAPTURE_UNSUPPORTED", "that cannot be captured; do it before capture, and capture a stream of your own"},
	CaptureInvalidated: {"STREAM_CAPTURE_INVALIDATED", "an earlier error spoilt the capture; capture again"},
	CaptureUnjoined:    {"STREAM_CAPTURE_UNJOINED", "a stream joined the capture and was not waited for; end with s:wait(event)"},
	CaptureImplicit:    {"STREAM_CAPTURE_IMPLICIT", "the legacy stream cannot be used during this capture; pass the captured stream"},
	CaptureIsolation:   {"STREAM_CAPTURE_ISOLATION", "a captured stream cannot wait for work outside the capture; wait before it"},
}

// Error is a failed driver call.
type Error struct {
	Code Code
	Call string
	// Name and Text are the driver's own words, for a code that is not in Explained.
	Name, Text string
	Log        string // the compiler's, if any
}

func (e *Error) Error() string {
	name, text := e.Name, e.Text
	if known, ok := Explained[e.Code]; ok {
		name, text = "CUDA_ERROR_"+known.Name, known.Text
	}
	text = fmt.Sprintf("%s (%s from %s)", text, name, e.Call)
	if e.Log != "" {
		text += "\n" + e.Log
	}
	return text
}

// CodeOf returns the code in err, or 0.
func CodeOf(err error) Code {
	var e *Error
	if errors.As(err, &e) {
		return e.Code
	}
	return 0
}

// IsUnsupported reports the errors that say that the card, the driver or the system lacks a feature.
func IsUnsupported(err error) bool {
	code := CodeOf(err)
	return errors.Is(err, host.ErrUnsupported) || code == NotSupported || code == PeerUnsupported
}

// IsFault reports the errors after which CUDA is dead in this process: illegal address, time-out,
// assertion, stack, instruction, alignment, address space, program counter, launch failure.
func IsFault(err error) bool {
	code := CodeOf(err)
	return code == IllegalAddress || code == 702 || code == 710 || code >= 714 && code <= LaunchFailed
}

// ErrAbsent means that there is no driver or no GPU, as opposed to a broken one.
var ErrAbsent = errors.New("there is no NVIDIA GPU")
