// Looks for a way to play again.
import { findButtons } from "../seeing/buttons.js";
import { readTexts, wordsOf } from "../seeing/text.js";
import { DOWN_THE_MIDDLE, MIDDLE, buttonAction, describe, isOffered, keyAction, perform, surfaceAction } from "./actions.js";
import { ELSEWHERE, PAUSE, RESTART, START, keysMentioned, keysNamed, says } from "./words.js";

const MOST_TRIES = 30;
const MOST_MENUS = 3;

/** Whether a piece is in play over a board that is all but empty. */
export async function isNewGame(player, patienceMs) {
  const deadline = player.stage.now + patienceMs;
  do {
    Object.assign(player, player.eye.separate(player.eye.look(), new Set()));
    if (player.piece && player.stack.size <= 13 && (await player.isLive())) {
      const row = player.room;
      const falls = () => player.piece && player.room !== row;
      if (!player.controls.periodMs || (await player.watch(falls, 2500, 100))) return true;
    }
    await player.stage.wait(200);
  } while (player.stage.now < deadline);
  return false;
}

function nextAction({ camera, known }, tried) {
  const buttons = findButtons(camera).filter((button) => !says(ELSEWHERE, button) || says(RESTART, button));
  const real = buttons.filter((button) => !button.isText);
  const texts = readTexts(camera);
  const actions = [
    ...real.filter((button) => RESTART.test(button.label)).map(buttonAction),
    ...real.filter((button) => says(RESTART, button) || says(START, button)).slice(0, 3).map(buttonAction),
    ...[...keysNamed(RESTART, texts), "r", "Enter", "Space", ...keysNamed(START, texts)].map(keyAction),
    ...buttons.filter((button) => button.isText && (says(RESTART, button) || says(START, button))).slice(0, 2).map(buttonAction),
    ...real.filter((button) => !says(PAUSE, button)).slice(0, 5).map(buttonAction),
    surfaceAction(camera, MIDDLE),
    ...known.recipe.filter((action) => action.id && (!action.place || isOffered(camera, action))),
    ...["Escape", "y", "n"].map(keyAction),
    surfaceAction(camera, DOWN_THE_MIDDLE),
    ...[...keysMentioned(texts), "s", "p", "F2", "ArrowUp"].map(keyAction),
    // "Stop" may lead back to the start.
    ...real.filter((button) => says(PAUSE, button)).slice(0, 2).map(buttonAction),
  ];
  return actions.find((action) => !tried.has(action.id));
}

/** Returns {by, tried}, where `by` is null if nothing began a new game. */
export async function playAgain(player, hasEnded) {
  const { camera } = player;
  if (hasEnded && (await isNewGame(player, 5000))) return { by: "itself", tried: [] };
  const tried = new Set();
  let menus = 0;
  const screen = () => `${readTexts(camera).map(({ text }) => wordsOf(text))} ${player.eye.look().size >> 3}`;
  const screens = new Set([screen()]);
  const names = [];
  while (names.length < MOST_TRIES) {
    const action = nextAction(player, tried);
    if (!action) break;
    tried.add(action.id);
    names.push(describe(action));
    await perform(camera, action);
    if (await isNewGame(player, 400)) return { by: describe(action), tried: names };
    if (screens.has(screen())) continue;
    screens.add(screen());
    if (await isNewGame(player, 5500)) return { by: describe(action), tried: names };
    // It may be a menu, on which the usual ways to start deserve another try.
    screens.add(screen());
    if (++menus > MOST_MENUS) continue;
    tried.clear();
    // The button that led here would only undo a start. A key may well be wanted twice.
    if (!action.key) tried.add(action.id);
  }
  return { by: null, tried: [...new Set(names)] };
}
