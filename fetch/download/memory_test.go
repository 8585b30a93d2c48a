package download

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestLargeBodiesWaitOnlyForLargeBodies(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		pool := memoryPool{newSizeClass(10, 1), newSizeClass(100, 1)}
		tryReserve := func(r *Reservation, size int) bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return r.Reserve(ctx, size) == nil
		}
		largeReservation, growingReservation, smallReservation := &Reservation{
			pool: pool,
		}, &Reservation{
			pool: pool,
		}, &Reservation{
			pool: pool,
		}
		if !tryReserve(largeReservation, 200) || !tryReserve(growingReservation, 10) || tryReserve(smallReservation, 1) {
			t.Fatal("expected each size class to admit exactly one reservation")
		}
		if tryReserve(growingReservation, 11) || !tryReserve(smallReservation, 1) {
			t.Fatal("expected the grown reservation to wait, and to release its small slot")
		}
		largeReservation.Release()
		if !tryReserve(growingReservation, 11) {
			t.Fatal("expected the released slot to be available")
		}
	})
}
