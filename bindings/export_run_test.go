package bindings_test

// Exports hold their own C++ for timing, staging, files and blocks. These tests run it on the CPU, as package
// oncpu explains, and read the comparisons that it prints.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/oncpu"
)

func runOnCPU(t *testing.T, program string, comparisons int) string {
	t.Helper()
	output, err := exec.Command(oncpu.Build(t, program)).CombinedOutput()
	if err != nil || strings.Count(string(output), "the buffers are equal") != comparisons {
		t.Errorf("want %d comparisons that find their buffers equal, got %v:\n%s", comparisons, err, output)
	}
	return string(output)
}

// linesInOrder runs a script's export, and returns the line of each comparison that it made, as one digit.
func linesInOrder(t *testing.T, source string, comparisons int) string {
	t.Helper()
	program, err := exportOf(t, "test", source)
	if err != nil {
		t.Fatal(err)
	}
	output := runOnCPU(t, program, comparisons)
	var lines strings.Builder
	for _, match := range regexp.MustCompile(`line (\d): the buffers`).FindAllStringSubmatch(output, -1) {
		lines.WriteString(match[1])
	}
	return lines.String()
}

func TestExportedCasesTakeTurnsAsTheyDidInTheRun(t *testing.T) {
	const script = `local b, s = alloc.pageable(8), stream()
		local function first() b:equals(b) end
		local function second() b:equals(b) end
		`
	const warmUps = "22" + "33"
	// A turn that follows the other case's has one untimed call before its sample.
	inTurns := warmUps + "22" + "33" + strings.Repeat("3"+"22"+"2"+"33", 10)
	apart := strings.Repeat("2", 2+21) + strings.Repeat("3", 2+21)
	for call, want := range map[string]string{
		`benchEach({a = first, b = second}, {method = "latency"})`:                    inTurns,
		`benchEach({a = first, b = second}, {method = "latency", turns = false})`:     apart,
		`bench(first, {samples = 50, during = function() kernels.hold(1e-5, s) end})`: strings.Repeat("2", 2+50),
	} {
		if got := linesInOrder(t, script+call, len(want)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", call, got, want)
		}
	}
}

func TestExportedStagingDeliversItsData(t *testing.T) {
	source, err := os.ReadFile("testdata/exports/staged.lua")
	if err != nil {
		t.Fatal(err)
	}
	program, err := exportOf(t, "test", string(source))
	if err != nil {
		t.Fatal(err)
	}
	if output := runOnCPU(t, program, 10); strings.Contains(output, "the copy engine took over") {
		t.Log("this machine was too busy to run the kernel's way every time")
	}
}

func TestExportedStagingGoesRoundItsRing(t *testing.T) {
	program, err := exportOf(t, "test", `
		local size = 40*MiB + 1
		local d, h, back = alloc.device(size + 3):slice(3), alloc.pageable(size):random(1), alloc.pageable(size)
		memcpyStaged(d, h, {threads = 3})
		memcpyStaged(back, d, {threads = 2, slot = 5*MiB + 1})
		back:equals(h)`)
	if err != nil {
		t.Fatal(err)
	}
	runOnCPU(t, program, 1)
}

func TestAnExportReadsColdAndStandsInForAMissingFile(t *testing.T) {
	// The name must stay text in C++.
	path := filepath.Join(t.TempDir(), `a "b"\ ??= é`)
	if err := os.WriteFile(path, make([]byte, 3<<20), 0o600); err != nil {
		t.Fatal(err)
	}
	program, err := exportOf(t, "test", fmt.Sprintf(`
		local path, d, h = [[%s]], alloc.device(2*MiB + 1), alloc.pinned(2*MiB + 1)
		pageCache.drop(path)
		readFile(h, path, {way = "direct", offset = 4099, bytes = h.size})
		readFile(d, path, {way = "direct", offset = 4099, bytes = h.size, mover = "kernel"})
		pageCache.share(path)
		d:equals(h)
		d:equals(alloc.file(path):slice(4099, h.size))`, path))
	if driver.IsUnsupported(err) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", filepath.Dir(path))
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if output := runOnCPU(t, program, 2); !strings.Contains(output, path+" is missing") {
		t.Errorf("it does not name the file:\n%s", output)
	}
}
