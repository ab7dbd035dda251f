package cuda

// cuFile, the library of GPUDirect Storage, can have a disk write into the GPU's memory. Where it cannot, it
// reads through the host's memory without a word, unless its "compatibility mode" is forbidden. So whether
// a read was direct is worked out from what the library says of the machine, and is often unknown.

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
	toolkits "github.com/gpulab/gpulab/internal/toolkit"
)

// Most of cuFile's functions return a struct whose first half is a status, which is all that call looks at.
var libcufile = &library{failure: cuFileFailure}

var (
	cuFileDriverOpen    = libcufile.symbol("cuFileDriverOpen")
	cuFileGetProperties = libcufile.symbol("cuFileDriverGetProperties")
	cuFileRegister      = libcufile.symbol("cuFileHandleRegister")
	cuFileDeregister    = libcufile.symbol("cuFileHandleDeregister")
	cuFileRead          = libcufile.symbol("cuFileRead")
)

// cuFileProperties is CUfileDrvProps_t.
type cuFileProperties struct {
	// driverVersion is that of the kernel's module nvidia-fs, or 0 if it is not loaded.
	driverVersion    uint32
	_                uint32
	_                [2]uint64
	status, settings uint32
	// Later versions may have more fields than the 24 bytes that follow in CUDA 12.9.
	_ [256]byte
}

// cuFileDescription is CUfileDescr_t.
type cuFileDescription struct {
	kind       int32
	_          int32
	descriptor int32
	_          int32
	_          uintptr
}

const (
	// byDescriptor is a value of CUfileFileHandleType.
	byDescriptor = 1
	// peerToPeerBit, of the status, says that Linux itself can connect an NVMe disk to the GPU.
	peerToPeerBit = 11
	// mayUseHostBit, of the settings, allows the compatibility mode.
	mayUseHostBit = 1
)

// cuFileFailure takes every refusal for a missing feature, since the other ways to read do not need cuFile.
func cuFileFailure(call string, status int) error {
	return driver.Unsupportedf("cuFile refused this machine or this file (status %d from %s); "+
		`see cufile.log, give a container the host's /run/udev, or use way = "direct"`, status, call)
}

// startCuFile returns the route that reads will take. The library stays open until the process ends.
var startCuFile = sync.OnceValues(openCuFile)

func openCuFile() (driver.Route, error) {
	if err := libcufile.open(toolkits.LibrariesNamed("GPULAB_CUFILE", "libcufile.so.0")...); err != nil {
		return 0, driver.Unsupportedf("cuFile (libcufile.so.0) was not found; install it, or set GPULAB_CUFILE to it")
	}
	if err := cuFileDriverOpen.call(); err != nil {
		return 0, err
	}
	var properties cuFileProperties
	if err := cuFileGetProperties.call(uintptr(unsafe.Pointer(&properties))); err != nil {
		return 0, err
	}
	return properties.route(), nil
}

func (p *cuFileProperties) route() driver.Route {
	hasDriver := p.driverVersion != 0 || p.status&(1<<peerToPeerBit) != 0
	switch {
	case !hasDriver:
		return driver.RouteThroughHost
	case p.settings&(1<<mayUseHostBit) != 0:
		return driver.UnknownRoute
	}
	return driver.DirectRoute
}

// cuFileChunk is enough for the library to share among its own threads, and lets Ctrl-C end a long read.
const cuFileChunk = 256 << 20

func (*gpu) ReadByCuFile(dst driver.Ptr, from host.FileRange, stop func() bool) (driver.Route, error) {
	route, err := startCuFile()
	if err != nil {
		return 0, err
	}
	var handle uintptr
	description := cuFileDescription{kind: byDescriptor, descriptor: int32(from.File.Fd())}
	// cuFile opens the file a second time, by its name.
	err = host.WhileNamed(from.File, func() error {
		return cuFileRegister.call(uintptr(unsafe.Pointer(&handle)), uintptr(unsafe.Pointer(&description)))
	})
	if err != nil {
		return 0, err
	}
	// This function returns nothing, so what looks like its status means nothing.
	defer func() { _ = cuFileDeregister.call(handle) }()

	for done := int64(0); done < from.Size; {
		if stop() {
			return 0, host.ErrStopped
		}
		count, err := readChunkByCuFile(handle, dst.Add(done), from.Part(done, min(cuFileChunk, from.Size-done)))
		if err != nil {
			return 0, err
		}
		done += count
	}
	return route, nil
}

// readChunkByCuFile bypasses symbol.call, because the function returns a count of bytes.
func readChunkByCuFile(handle uintptr, dst driver.Ptr, part host.FileRange) (int64, error) {
	const offsetInBuffer = 0
	result, _, errno := purego.SyscallN(cuFileRead.address,
		handle, uintptr(dst), uintptr(part.Size), uintptr(part.Offset), offsetInBuffer)
	const systemError = -1
	switch count := int64(result); {
	case count > 0:
		return count, nil
	case count == 0:
		return 0, part.Explain(nil)
	case count == systemError:
		return 0, part.Explain(fmt.Errorf("cuFileRead: %w", unix.Errno(errno)))
	default:
		return 0, cuFileFailure(cuFileRead.name, int(-count))
	}
}
