// Turns an object, member functions or a lambda into a handler of the C library.

#pragma once

#include "../listener.hpp"

namespace tickbus::detail {

template <class... T> struct List {};

template <class R, class M, class... Rest> Plain<M> first_parameter(R (*)(M, Rest...));
template <class R, class C, class M, class... Rest> Plain<M> first_parameter(R (C::*)(M, Rest...));
template <class R, class C, class M, class... Rest> Plain<M> first_parameter(R (C::*)(M, Rest...) const);
template <class F> auto first_parameter(const F &) -> decltype(detail::first_parameter(&F::operator()));

template <class F> using MessageOf = decltype(detail::first_parameter(std::declval<F>()));

/// The types that are named, or else those of the handler's parameters.
template <class Handler, class... Named> struct Messages { using type = List<Named...>; };
template <class Handler> struct Messages<Handler> {
    static_assert(has<MessageOf, Handler>, "tickbus: name the messages, as in add<Hit, Say>(orc)");
    using type = List<MessageOf<Handler>>;
};
template <class... Lambdas> struct Messages<Overloaded<Lambdas...>> {
    using type = List<MessageOf<Lambdas>...>;
};

/// Stands for a member function `on`, with all its overloads.
struct On {
    template <class Object, class... Args>
    auto operator()(Object &object, Args &...args) const -> decltype(object.on(args...)) {
        return object.on(args...);
    }
};

struct Call {
    template <class Function, class... Args>
    auto operator()(Function &function, Args &...args) const -> decltype(function(args...)) {
        return function(args...);
    }
};

template <auto Function> struct Member {
    template <class Object, class... Args>
    auto operator()(Object &object, Args &...args) const -> decltype((object.*Function)(args...)) {
        return (object.*Function)(args...);
    }
};

template <class How, class Object, class M>
inline constexpr bool accepts = std::disjunction_v<std::is_invocable<How, Object &, const M &, Context &>,
                                                   std::is_invocable<How, Object &, const M &>>;

template <class Object, class... Ms> constexpr bool has_on(List<Ms...>) {
    return (accepts<On, Object, Ms> || ...);
}

template <class How, class... Args> inline bool is_handled(Args &...args) {
    using Result = std::invoke_result_t<How, Args &...>;
    static_assert(std::is_void_v<Result> || std::is_same_v<Result, bool>,
                  "tickbus: a handler returns void, or bool for whether it handled the message");
    if constexpr (std::is_void_v<Result>) {
        How()(args...);
        return true;
    } else {
        return How()(args...);
    }
}

/// One type of message, and how an object is called for it.
template <class M, class How> struct Route {
    using Message = M;

    /// Returns whether the message is of this type. The object may be gone afterwards.
    template <class Object>
    static bool deliver(Object &object, tickbus_type type, const void *data, Context &cx, bool &handled) {
        static_assert(accepts<How, Object, M>,
                      "tickbus: for each message M, a listener needs a public "
                      "on(const M &, Context &) or on(const M &), or must be callable so");
        if (type.number != type_of<M>().number) return false;
        if constexpr (std::is_invocable_v<How, Object &, const M &, Context &>) {
            handled = detail::is_handled<How>(object, value_at<M>(data), cx);
        } else {
            handled = detail::is_handled<How>(object, value_at<M>(data));
        }
        return true;
    }
};

template <auto Function> using MemberRoute = Route<MessageOf<decltype(Function)>, Member<Function>>;

template <class T> void release(void *user) noexcept { delete static_cast<T *>(user); }

#if TICKBUS_EXCEPTIONS
TICKBUS_COLD inline void keep_exception(tickbus_context *context) noexcept {
    auto *error = new (std::nothrow) std::exception_ptr(std::current_exception());
    tickbus_fail(context, error, release<std::exception_ptr>);
}
#endif

template <class Object, class... Routes>
bool handle(void *user, tickbus_type type, const void *data, tickbus_context *context) noexcept {
    bool handled = false;
#if TICKBUS_EXCEPTIONS
    try {
#endif
        Context cx(context);
        static_cast<void>((Routes::deliver(*static_cast<Object *>(user), type, data, cx, handled) || ...));
#if TICKBUS_EXCEPTIONS
    } catch (...) {
        keep_exception(context);
    }
#endif
    return handled;
}

template <class How, class... Ms> List<Route<Plain<Ms>, How>...> routes(List<Ms...>) { return {}; }

template <class Object, class... Routes>
tickbus_listener listener(Object &object, ListenerId id, List<Routes...>) {
    (static_cast<void>(type_of<typename Routes::Message>()), ...);
    auto raw = sized<tickbus_listener>();
    raw.handler = handle<Object, Routes...>;
    raw.user = const_cast<Plain<Object> *>(std::addressof(object));
    raw.id = {id.bits()};
    return raw;
}

/// Gives the bus a handler of its own, which is destroyed when the listener has gone.
template <class Heard, class Handler>
ListenerId add_owned(tickbus_bus *bus, Handler &&handler, ListenerId wanted,
                     tickbus_connection **connection) {
    using Object = std::decay_t<Handler>;
    using How = std::conditional_t<detail::has_on<Object>(Heard()), On, Call>;
    auto object = std::make_unique<Object>(std::forward<Handler>(handler));
    if constexpr (std::is_pointer_v<Object> || is_a<Object, std::function>) {
        if (!*object) fail(TICKBUS_INVALID, "the handler is empty");
    }
    tickbus_listener raw = detail::listener(*object, wanted, detail::routes<How>(Heard()));
    raw.release = release<Object>;
    tickbus_listener_id id{};
    check(tickbus_add(bus, &raw, &id, connection));
    static_cast<void>(object.release());
    return ListenerId(id.bits);
}

/// Like `check`, for a call that has run handlers.
inline bool check_delivery([[maybe_unused]] tickbus_bus *bus, tickbus_status status) {
#if TICKBUS_EXCEPTIONS
    void *failure = nullptr;
    if (status == TICKBUS_FAILED && tickbus_take_failure(bus, &failure) == TICKBUS_OK && failure) {
        const std::unique_ptr<std::exception_ptr> error(static_cast<std::exception_ptr *>(failure));
        if (*error) std::rethrow_exception(*error);
    }
#endif
    return check(status);
}

} // namespace tickbus::detail
