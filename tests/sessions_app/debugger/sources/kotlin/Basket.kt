package com.example.basket

import android.os.Looper
import kotlin.coroutines.*

data class Line(val name: String, val cents: Int)

object Settings {
    val shop = "Corner"
}

class Basket : Looper.Handler {
    private val lines = listOf(Line("Tea", 450), Line("Cup", 900))

    override fun onClick(id: String) {
        when (id) {
            "guest" -> sum()
            "later" -> later()
            "load" -> suspend { load(3) }.startCoroutine(Continuation(EmptyCoroutineContext) {})
        }
    }

    private fun sum() {
        val names = mapOf("shop" to Settings.shop) // @sum-first
        val net = lines.fold(0) { sum, line -> sum + line.cents } // @sum-library
        val gross = taxed(net) // @sum-inline
        val again = taxed(gross) // @sum-again
        println("sum $again $names") // @sum-last
    }

    private fun later() {
        var calls = 1
        val greeting = "Hello"
        val greet = { name: String ->
            calls += 1 // @lambda
            println("$greeting $name ${lines.size}")
        }
        greet("Ada")
    }

    private suspend fun load(pages: Int) {
        val loaded = suspendCoroutine<Int> { it.resume(pages * 10) }
        println("loaded $loaded") // @suspend
    }
}

fun main() = Looper.loop(Basket())
