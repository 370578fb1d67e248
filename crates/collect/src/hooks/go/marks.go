// Overlaid on the package testing, which is patched to call these whenever another test takes over.

package testing

import (
	"fmt"
	"internal/coverage/cfile"
	"os"
	"sync"
)

// It is opened before any test can change the environment.
var patchgateTrace, _ = os.OpenFile(os.Getenv("PATCHGATE_GO_TRACE"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)

var patchgateLock sync.Mutex

// patchgateMark gives the blocks that ran since the last mark to a test, or with no name to none.
func patchgateMark(name string) {
	patchgateLock.Lock()
	defer patchgateLock.Unlock()
	record := fmt.Appendf(nil, "test\t%s\n", name)
	err := cfile.PatchgateDrain(func(file string, first, last uint32) {
		record = fmt.Appendf(record, "%d\t%d\t%s\n", first, last, file)
	})
	if err == nil {
		patchgateTrace.Write(record)
	}
}

// patchgateEnd also says that the test has all of its blocks now.
func patchgateEnd(name string) {
	patchgateMark(name)
	patchgateTrace.WriteString("end\t" + name + "\n")
}

func patchgateParent(t *T) string {
	if t.parent == nil {
		return ""
	}
	return t.parent.name
}

// patchgateMarked marks a test's start and end. The end is deferred, so a test that panics keeps its lines.
func patchgateMarked(body func(*T)) func(*T) {
	return func(t *T) {
		// Failures are still reported at the test's own line.
		t.runner = callerName(0)
		patchgateMark(patchgateParent(t))
		defer patchgateEnd(t.name)
		body(t)
	}
}
