/* Plays one shuffled deck of blackjack at each table with a fixed strategy and totals the winnings in half bets. */
#include "harness.h"

typedef struct { unsigned char card[52]; int next; } Deck;
typedef struct { int points, has_ace; } Hand;
static const int worth[13] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10};
static const int stand_on[11] = {0, 17, 13, 13, 12, 12, 12, 17, 17, 17, 17};

static void shuffle(Deck *deck, uint32_t seed) {
  for (int k = 0; k < 52; k++) deck->card[k] = k % 13;
  for (int k = 51; k > 0; k--) {
    seed = seed * 1664525u + 1013904223u;
    int other = (seed >> 8) % (k + 1), held = deck->card[k];
    deck->card[k] = deck->card[other], deck->card[other] = held;
  }
  deck->next = 0;
}

static int draw(Deck *deck, Hand *hand) {
  int points = worth[deck->card[deck->next++ % 52]];
  hand->points += points, hand->has_ace |= points == 1;
  return points;
}

static int value(Hand hand) { return hand.has_ace && hand.points <= 11 ? hand.points + 10 : hand.points; }

KERNEL int kernel(int tables, const int *seed, int *won) {
  Deck deck;
  int total = 0;
  for (int t = 0; t < tables; t++) {
    shuffle(&deck, seed[t]);
    int purse = 0;
    while (deck.next < 38) {
      Hand player = {0, 0}, dealer = {0, 0};
      draw(&deck, &player), draw(&deck, &player);
      int shown = draw(&deck, &dealer);
      if (value(player) == 21) {
        purse += 3;
        continue;
      }
      while (value(player) < stand_on[shown]) draw(&deck, &player);
      while (value(player) <= 21 && value(dealer) < 17) draw(&deck, &dealer);
      if (value(player) > 21) purse -= 2;
      else if (value(dealer) > 21 || value(player) > value(dealer)) purse += 2;
      else if (value(player) < value(dealer)) purse -= 2;
    }
    won[t] = purse;
    total += purse;
  }
  return total;
}

int main(int argc, char **argv) {
  long tables = SIZE(1, 100000);
  void *seed = ints(tables, 1, 2e9), *won = ints(tables, 0, 0);
  int *total = ints(1, 0, 0);
  RUN(*total = kernel(tables, seed, won));
}
