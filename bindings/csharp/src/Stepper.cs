#nullable enable
using System;

namespace Tickbus
{
    /// <summary>Turns elapsed time into fixed steps, exactly. It reads no clock, so it fits any loop.</summary>
    public sealed unsafe class Stepper : Handle
    {
        /// <summary>Takes this many steps in a second of game time, from 0.000001 to 1,000,000.</summary>
        public Stepper(double rate)
        {
            Interop.CheckVersion();
            IntPtr stepper;
            Native.tickbus_stepper_new(rate, &stepper).Check();
            Pointer = stepper;
        }

        /// <summary>The number of steps taken.</summary>
        public ulong Steps => Stats.Steps;

        /// <summary>The game time that they add up to.</summary>
        public Duration Time => Duration.FromNanoseconds(Stats.Time);

        /// <summary>All the real time that was dropped because the steps would have fallen too far behind.</summary>
        public Duration Dropped => Duration.FromNanoseconds(Stats.Dropped);

        /// <summary>The real time until the next step is due, or null if time stands still.</summary>
        public Duration? UntilStep => Stats.UntilStep is var time && time != ulong.MaxValue ? Duration.FromNanoseconds(time) : (Duration?)null;

        /// <summary>How far time has got from the last step towards the next, from 0 to below 1.</summary>
        public float Blend => Stats.Blend;

        private StepperStats Stats
        {
            get
            {
                using var stepper = Use();
                var stats = Interop.Sized<StepperStats>();
                Native.tickbus_stepper_get_stats(stepper, &stats).Check();
                return stats;
            }
        }

        /// <summary>Lets real time pass.</summary>
        public void Advance(Duration elapsed)
        {
            using var stepper = Use();
            Native.tickbus_stepper_advance(stepper, elapsed.Nanoseconds).Check();
        }

        /// <summary>Takes the next step if one is due, and gives its length for <see cref="Bus.Drain"/>.</summary>
        public bool TryStep(out Duration dt)
        {
            using var stepper = Use();
            ulong length = 0;
            bool isDue = Native.tickbus_stepper_step(stepper, &length).Check();
            dt = Duration.FromNanoseconds(length);
            return isDue;
        }

        /// <summary>Stops or restarts game time.</summary>
        public void SetPaused(bool paused)
        {
            using var stepper = Use();
            Native.tickbus_stepper_set_paused(stepper, Interop.Byte(paused)).Check();
        }

        /// <summary>Sets the seconds of game time in a real second. That changes how often steps come, not their length.</summary>
        public void SetSpeed(double speed)
        {
            using var stepper = Use();
            Native.tickbus_stepper_set_speed(stepper, speed).Check();
        }

        /// <summary>Sets how long a step may be overdue before further time is dropped: 250 ms by default.</summary>
        public void SetMaxCatchUp(Duration limit)
        {
            using var stepper = Use();
            Native.tickbus_stepper_set_max_catch_up(stepper, limit.Nanoseconds).Check();
        }

        /// <summary>Keeps the steps even when frame times are noisy, as they are under vsync. Off by default.</summary>
        public void SetSmoothing(bool on)
        {
            using var stepper = Use();
            Native.tickbus_stepper_set_smoothing(stepper, Interop.Byte(on)).Check();
        }

        private protected override void Free() => Native.tickbus_stepper_free(Pointer);
    }
}
