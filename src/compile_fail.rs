//! Misuse across threads that must not compile.
//!
//! Stable rustdoc does not check error codes, so each case has a copy that differs in one place and
//! does compile.

/// ```compile_fail,E0499
/// let bus = tickbus::Bus::<u32>::new();
/// let (mut first, mut second) = (bus.producer(), bus.producer());
/// let to = tickbus::Topic::new(0);
/// std::thread::scope(|scope| {
///     scope.spawn(|| first.send(to, 1));
///     scope.spawn(|| first.send(to, 2));
/// });
/// ```
///
/// ```
/// let bus = tickbus::Bus::<u32>::new();
/// let (mut first, mut second) = (bus.producer(), bus.producer());
/// let to = tickbus::Topic::new(0);
/// std::thread::scope(|scope| {
///     scope.spawn(|| first.send(to, 1));
///     scope.spawn(|| second.send(to, 2));
/// });
/// ```
struct AProducerIsForOneThreadAtATime;

/// ```compile_fail,E0499
/// let mut producer = tickbus::Bus::<u32>::new().producer();
/// let batch = producer.batch();
/// let _open = batch;
/// _ = producer.send(tickbus::Topic::new(0), 1);
/// ```
///
/// ```
/// let mut producer = tickbus::Bus::<u32>::new().producer();
/// let batch = producer.batch();
/// drop(batch);
/// _ = producer.send(tickbus::Topic::new(0), 1);
/// ```
struct ABatchHasItsLaneToItself;

/// ```compile_fail,E0597
/// let shared = tickbus::Bus::<u32>::new().shared_producer();
/// let batch = shared.batch();
/// std::thread::spawn(move || drop(batch));
/// ```
///
/// ```
/// let shared = tickbus::Bus::<u32>::new().shared_producer();
/// let batch = shared.batch();
/// std::thread::scope(|scope| drop(scope.spawn(move || drop(batch))));
/// ```
struct ABatchCannotOutliveItsProducer;

/// ```compile_fail,E0499
/// let mut bus = tickbus::Bus::<u32>::new();
/// let mut producer = bus.producer();
/// std::thread::scope(|scope| {
///     scope.spawn(|| bus.send(tickbus::Topic::new(0), 1));
///     bus.drain(std::time::Duration::ZERO);
/// });
/// ```
///
/// ```
/// let mut bus = tickbus::Bus::<u32>::new();
/// let mut producer = bus.producer();
/// std::thread::scope(|scope| {
///     scope.spawn(|| producer.send(tickbus::Topic::new(0), 1));
///     bus.drain(std::time::Duration::ZERO);
/// });
/// ```
struct OnlyTheOwnerSendsThroughTheBus;

/// ```compile_fail,E0599
/// let _ = tickbus::Bus::<std::cell::Cell<u32>>::new();
/// ```
///
/// ```
/// let _ = tickbus::Bus::<std::sync::Mutex<u32>>::new();
/// ```
struct AMessageMustBeSync;

/// ```compile_fail,E0599
/// let _ = tickbus::Bus::<std::sync::MutexGuard<'static, u32>>::new();
/// ```
///
/// ```
/// let _ = tickbus::Bus::<&'static u32>::new();
/// ```
struct AMessageMustBeSend;

/// ```compile_fail,E0597
/// let mut producer = tickbus::Bus::<&u32>::new().producer();
/// let NUMBER: u32 = 1;
/// _ = producer.send(tickbus::Topic::new(0), &NUMBER);
/// ```
///
/// ```
/// let mut producer = tickbus::Bus::<&u32>::new().producer();
/// static NUMBER: u32 = 1;
/// _ = producer.send(tickbus::Topic::new(0), &NUMBER);
/// ```
struct AMessageCannotBorrowFromItsSender;

/// ```compile_fail,E0277
/// struct Sprite(std::rc::Rc<u32>);
/// impl tickbus::Listener<u32> for Sprite {
///     fn on_message(&mut self, _: &u32, _: &mut tickbus::Context<'_, u32>) -> bool { true }
/// }
/// ```
///
/// ```
/// struct Sprite(std::sync::Arc<u32>);
/// impl tickbus::Listener<u32> for Sprite {
///     fn on_message(&mut self, _: &u32, _: &mut tickbus::Context<'_, u32>) -> bool { true }
/// }
/// ```
struct AListenerMustBeSend;

/// ```compile_fail,E0277
/// let world = std::cell::Cell::new(0);
/// tickbus::Bus::<u32>::new().drain_with(std::time::Duration::ZERO, &world);
/// ```
///
/// ```
/// let world = std::sync::Mutex::new(0);
/// tickbus::Bus::<u32>::new().drain_with(std::time::Duration::ZERO, &world);
/// ```
struct TheWorldMustBeSync;

/// An engine's resources must be `Send` and `Sync`, and programs rely on what is.
///
/// ```
/// use tickbus::*;
/// fn sent<T: Send>() {}
/// fn shared<T: Send + Sync>() {}
/// sent::<Bus<String>>();
/// shared::<(Producer<String>, SharedProducer<String>, Batch<'_, String>)>();
/// shared::<(Snapshot<String>, Recording<String>, Letter<String>)>();
/// shared::<Context<'_, String>>();
/// ```
struct WhatMayCrossThreads;

/// ```compile_fail,E0594
/// fn handle(cx: &mut tickbus::Context<'_, u32, u32>, copy: &mut u32) {
///     *cx.world() = *copy;
/// }
/// ```
///
/// ```
/// fn handle(cx: &mut tickbus::Context<'_, u32, u32>, copy: &mut u32) {
///     *copy = *cx.world();
/// }
/// ```
struct AHandlerCannotChangeTheWorld;

/// ```compile_fail,E0521
/// fn handle(cx: &mut tickbus::Context<'_, u32>) {
///     let me = cx.me();
///     std::thread::spawn(move || cx.me());
/// }
/// ```
///
/// ```
/// fn handle(cx: &mut tickbus::Context<'_, u32>) {
///     let me = cx.me();
///     std::thread::spawn(move || me);
/// }
/// ```
struct AContextCannotLeaveItsCall;
