package host

import (
	"fmt"
	"os"
	"testing"
)

func TestAFileWithNoNameHasOneOnlyMeanwhile(t *testing.T) {
	folder := t.TempDir()
	file, err := os.CreateTemp(folder, "")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString("weights"); err != nil {
		t.Fatal(err)
	}
	// This is what cuFile does with a file that it is given.
	readByName := func() error {
		name, _ := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", file.Fd()))
		data, err := os.ReadFile(name)
		if string(data) != "weights" {
			t.Errorf("%s has %q", name, data)
		}
		return err
	}
	for _, wantLeft := range []int{1, 0} {
		err := WhileNamed(file, readByName)
		if left, _ := os.ReadDir(folder); err != nil || len(left) != wantLeft {
			t.Errorf("got %v, and the folder has %v", err, left)
		}
		_ = os.Remove(file.Name())
	}
}
