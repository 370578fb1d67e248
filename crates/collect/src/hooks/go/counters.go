// Overlaid on internal/coverage/cfile when tests run again for their lines. It needs Go 1.23 or later.

package cfile

import (
	"internal/coverage"
	"internal/coverage/decodemeta"
	"internal/coverage/rtcov"
	"unsafe"
)

var patchgatePackages []*decodemeta.CoverageMetaDataDecoder

// PatchgateDrain visits each block that has run since the last call.
func PatchgateDrain(visit func(file string, first, last uint32)) error {
	if patchgatePackages == nil {
		blobs, err := prepareForMetaEmit()
		if err != nil || len(blobs) == 0 {
			return err
		}
		for _, blob := range blobs {
			decoder, err := decodemeta.NewCoverageMetaDataDecoder(unsafe.Slice(blob.P, blob.Len), true)
			if err != nil {
				return err
			}
			patchgatePackages = append(patchgatePackages, decoder)
		}
	}
	state := emitState{counterlist: getCovCounterList(), pkgmap: rtcov.Meta.PkgMap}
	var function coverage.FuncDesc
	err := state.VisitFuncs(func(packageID, functionID uint32, counters []uint32) error {
		if err := patchgatePackages[packageID].ReadFunc(functionID, &function); err != nil {
			return err
		}
		for at, count := range counters {
			if count != 0 {
				visit(function.Srcfile, function.Units[at].StLine, function.Units[at].EnLine)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return ClearCounters()
}
