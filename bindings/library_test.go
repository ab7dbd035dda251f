package bindings_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/library"
)

// experiment runs one under --strict, and returns the first letter of each verdict.
func (r *rig) experiment(t *testing.T, name string) string {
	t.Helper()
	script, err := library.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	r.Strict = true
	if err := r.Excuse(r.run(script.File, script.Source)); err != nil {
		t.Fatalf("%v\n%s", err, r.notes.String())
	}
	if err := r.Finish(); err != nil {
		t.Fatalf("%v\n%s", err, r.notes.String())
	}
	letters := ""
	for _, claim := range r.Result.Claims {
		letters += string(claim.Verdict[:1])
	}
	return letters
}

// verdictsOnH200 has the first letters of each experiment's verdicts, as that card gave them.
var verdictsOnH200 = map[string]string{
	"access-latency":         "h",
	"copy-overlap":           "ffhhf",
	"cpu-while-waiting":      "hfh",
	"default-stream":         "hff",
	"duplex":                 "h",
	"fast-pageable":          "h",
	"first-launch":           "hfh",
	"first-touch":            "h",
	"free-synchronizes":      "hf",
	"graph-allocation":       "fff",
	"host-functions":         "ffh",
	"ipc-sharing":            "f",
	"is-async-really-async":  "fddffh",
	"item-in-a-loop":         "hf",
	"kernel-vs-copy-engine":  "h",
	"kv-cache":               "h",
	"load-weights":           "h",
	"malloc-in-kernel":       "f",
	"managed-pages":          "hffff",
	"managed-prefetch":       "h",
	"many-small-copies":      "h",
	"mapped-flag":            "hffff",
	"memcpy-and-parallelism": "dfhh",
	"memset-blocking":        "d",
	"mlock-vs-register":      "f",
	"numa-placement":         "u",
	"peer-copy":              "u",
	"pin-before-upload":      "ff",
	"pinned-vs-pageable":     "h",
	"pinned-vs-zero-copy":    "fhff",
	"pinning-cost":           "f",
	"pipeline-chunks":        "h",
	"pool-allocation":        "h",
	"register-fails":         "fhfff",
	"reserve-addresses":      "ffh",
	"reuse-too-early":        "f",
	"small-behind-large":     "hfhffh",
	"stale-after-memcpy":     "hf",
	"strided-copy":           "h",
	"thread-stalls":          "ffhh",
	"timing-methods":         "f",
	"where-memory-went":      "ffd",
	"write-combined":         "ff",
	"zero-copy-vs-copy":      "ffhf",
}

func TestLibraryOnASmallSimulatedCard(t *testing.T) {
	if got := len(library.Names()); got != len(verdictsOnH200) {
		t.Errorf("there are %d experiments", got)
	}
	for name, want := range verdictsOnH200 {
		t.Run(name, func(t *testing.T) {
			r := start(t, setup{profile: `{"memory": 3900000000}`})
			if got := r.experiment(t, name); got != want {
				t.Errorf("the verdicts are %s, want %s\n%s", got, want, r.out.String())
			}
			result := r.Result
			hasEvidence := len(result.Params) > 0 && len(result.Expectations) > 0 && len(result.Tables) > 0
			hasAnswer := len(result.Answer) >= 80 && strings.Contains(r.out.String(), "Answer (simulated)")
			if !hasEvidence || !hasAnswer {
				t.Errorf("it needs parameters, a check, a table and a labelled answer:\n%s", r.out.String())
			}
		})
	}
}

// An experiment that was given no trials, or half a piece, must not answer as if it had run.
func TestLibraryRefusesSenselessParameters(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^  params = (.*)`)
	parameter := regexp.MustCompile(`(\w+) =`)
	for _, script := range library.All() {
		for _, match := range parameter.FindAllStringSubmatch(declaration.FindStringSubmatch(script.Source)[1], -1) {
			name := match[1]
			for _, given := range []string{"-1", "0", "0.0000001"} {
				if isDefault := name == "steps" && given == "0"; isDefault {
					continue
				}
				r := start(t, simulated)
				err := r.run("test", fmt.Sprintf("runExperiment(%q, {[%q] = %q})", script.Name, name, given))
				if err == nil || strings.Contains(err.Error(), "attempt to") {
					t.Errorf("%s %s=%s: %v", script.Name, name, given, err)
				}
			}
		}
	}
}

func TestAnswersComeFromTheMachine(t *testing.T) {
	const reachesPageable = `"attributes": {"pageableMemoryAccess": 1}`
	for _, c := range []struct{ name, profile, verdicts, says string }{
		{"copy-overlap", `{"attributes": {"asyncEngineCount": 1}}`, "fffhf", "engines is 1."},
		{"is-async-really-async", `{"stagingBytes": 65536}`, "fddffh", "not at 64 KiB or less"},
		{"zero-copy-vs-copy", `{` + reachesPageable + `, "rates": {"up": 10e9}}`, "ffhd", "loses from 8 reads"},
		{"malloc-in-kernel", `{` + reachesPageable + `}`, "h", "Yes, "},
		{
			"access-latency", `{"times": {"deviceLoad": 2e-7, "cacheLoad": 2e-7}}`, "h",
			"202 ns, against 202 ns in as much device memory",
		},
		{"free-synchronizes", `{"attributes": {"memoryPoolsSupported": 0}}`, "hf", "could not test pool"},
		{"peer-copy", `{"devices": 2}`, "h", "a copy with peer access is"},
		{"numa-placement", `{"numaNodes": 2}`, "h", "An upload from node 1 ("},
		{"managed-prefetch", `{"attributes": {"concurrentManagedAccess": 0}}`, "", "cannot be tested here"},
		{"pool-allocation", `{"attributes": {"memoryPoolsSupported": 0}}`, "", "cannot be tested here"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := start(t, setup{profile: c.profile})
			if got := r.experiment(t, c.name); got != c.verdicts || !strings.Contains(r.Result.Answer, c.says) {
				t.Errorf("got %s: %s", got, r.Result.Answer)
			}
		})
	}
}

// An excuse goes by what the error was, and not by how it or the script's own error is worded.
func TestOnlyAMissingFeatureIsExcused(t *testing.T) {
	const caught = `local _, message = pcall(alloc.pool, 1) `
	for source, wantExcused := range map[string]bool{
		`alloc.pool(1)`:                          true,
		caught + `error(message)`:                true,
		caught + `error("no pool: " .. message)`: true,
		caught + `error("something else")`:       false,
		`error("not supported here")`:            false,
	} {
		r := start(t, setup{profile: `{"attributes": {"memoryPoolsSupported": 0}}`})
		err := r.Excuse(r.run("test", "experiment{} "+source))
		if excused := err == nil; excused != wantExcused {
			t.Errorf("%s: got %v and the answer %q", source, err, r.Result.Answer)
		}
	}
}

func TestRunExperimentRefusesParametersThatNothingReads(t *testing.T) {
	start(t, simulated).must(t, "test", `
		local path = folder .. "/plain.lua"
		local file = io.open(path, "w")
		file:write("-- no experiment here")
		file:close()
		runExperiment(path)
		fails("plain.lua takes no parameters", function() runExperiment(path, {size = "1MiB"}) end)`)
}

// ailing is a hot card in a poor slot, which no profile describes.
type ailing struct{ driver.Driver }

func (ailing) Throttled(int) string { return "heat" }

func (ailing) Link(int) driver.Link {
	return driver.Link{Generation: 4, Width: 8, NowGeneration: 3, CardGeneration: 5, CardWidth: 16}
}

func TestSurveySaysWhatIsWrong(t *testing.T) {
	r := start(t, setup{profile: "{}", wrap: func(d driver.Driver) driver.Driver { return ailing{d} }})
	survey := library.Tool("survey")
	r.must(t, survey.File, survey.Source)
	for _, want := range []string{
		"narrow: x8, where the card has x16",
		"slow: PCIe 4.0, where the card has 5.0",
		"stayed at PCIe 3.0",
		"throttled: the GPU's clocks are held down by heat",
	} {
		if strings.Count(r.Result.Answer, want) != 1 {
			t.Errorf("want %q once in: %s", want, r.Result.Answer)
		}
	}
}
