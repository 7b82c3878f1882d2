package viewer_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"voxroom/internal/api"
	"voxroom/internal/volume"
	"voxroom/viewer"
	"voxroom/viewer/viewertest"
)

func TestAFileWithNoPatientIsNamedOnceBeneathItsFolder(t *testing.T) {
	for _, c := range []struct{ source, description, patient, series string }{
		{"ct.nii.gz", "ct.nii.gz", "No name", "ct.nii.gz"},
		{"p7/ct/ct.nii.gz", "ct.nii.gz", "p7/ct/", "ct.nii.gz"},
		{"scan/scan.hdr", "scan", "scan/", "scan"},
		{"cells/a.h5:/raw", "a.h5:/raw", "cells/", "a.h5:/raw"},
		{"p8/notes.txt", "", "p8/", "notes.txt"},
		{"p9/series2", "Thorax", "p9/series2", "Thorax"},
	} {
		names := viewer.Preferences{}.Names(api.Series{Source: c.source, Identity: volume.Identity{Description: c.description}})
		if names.Patient != c.patient || names.Series != c.series {
			t.Errorf("%s is listed as %q beneath %q", c.source, names.Series, names.Patient)
		}
	}
}

func TestTheWarningsOfAnIncompleteSeriesNameTheDamagedFile(t *testing.T) {
	var shown viewer.Preferences
	row := api.Series{State: api.Ready, Reason: "the file is cut short (03.dcm)", Warnings: []string{"incomplete"}}
	if got := shown.Names(row).Warnings; !slices.Equal(got, []string{row.Reason, "incomplete"}) || !strings.HasSuffix(shown.Status(row), "2 warnings") {
		t.Errorf("warnings %q, status %q", got, shown.Status(row))
	}
}

func TestHiddenIdentityLeavesNoPersonalText(t *testing.T) {
	const secret = "Zzyzx"
	row, v := series("a", "", api.Failed), phantom()
	row.Source, row.Reason, row.Warnings, v.Label = secret, secret, []string{secret}, secret
	for field, value := range reflect.ValueOf(&row.Identity).Elem().Fields() {
		if field.Name != "Modality" && field.Name != "SeriesNumber" {
			value.SetString(secret)
		}
	}
	d := newDesk(t, &viewertest.Daemon{}, "")
	d.daemon.Put(row, v, v)
	d.await("the image", d.showsImage)
	texts := func() string {
		return fmt.Sprint(d.captions(viewer.Axial), d.captions(viewer.Solid), d.Names(row), d.Status(row), viewer.Facts(row))
	}
	if !strings.Contains(texts(), secret) {
		t.Fatal("the name is not shown to begin with")
	}
	if d.HideIdentity = true; strings.Contains(texts(), secret) {
		t.Errorf("still shown: %s", texts())
	}
}
