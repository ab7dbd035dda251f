package bindings_test

import (
	"strings"
	"testing"
)

func TestATablesNotesTellApartRowsThatStartAlike(t *testing.T) {
	r := start(t, setup{profile: "{}"})
	r.must(t, "test", `
		local function read(size)
			local b = alloc.device(size)
			return bench(function() kernels.read(b) end, {samples = 6})
		end
		report.table("Reads", {"way", "size [B]", "time [s]"},
			{{"read", MiB, read(MiB)}, {"read", 128*MiB, read(128*MiB)}})`)
	if got := r.out.String(); !strings.Contains(got, ": read, 1 MiB, time\n") {
		t.Errorf("the warning does not name its row:\n%s", got)
	}
	if _, kept := r.Result.Facts["Reads: read, time"]; !kept {
		t.Errorf("the facts have other names: %v", r.Result.Facts)
	}
}
