import { expect } from '@jest/globals'
import { seriousFindings } from '../browser/axe.js'

export const WIDE = { viewport: { width: 1280, height: 800 }, colorScheme: 'light' }
export const PHONE = { viewport: { width: 360, height: 740 }, colorScheme: 'dark' }

/** One tab on one node's explorer. It notes every console error, and every request that leaves that node. */
export async function openTab(browser, origin: string, look = WIDE) {
  const page = await browser.newPage(look)
  page.setDefaultTimeout(20_000)
  const problems: string[] = []
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()))
  page.on('pageerror', (error) => problems.push(error.stack))
  page.on('request', (request) => request.url().startsWith(origin) || problems.push(`asked ${request.url()}`))
  await page.goto(origin)

  const text = (): Promise<string> => page.locator('main').innerText()
  async function shows(...expected: (string | RegExp)[]) {
    for (const hasText of expected) {
      await page
        .locator('main', { hasText })
        .waitFor()
        .catch(async () => Promise.reject(new Error(`${page.url()} lacks ${hasText}, and shows:\n${await text()}`)))
    }
  }
  return {
    page,
    problems,
    text,
    shows,
    /** Follows a link, as it were, and waits for the page to show these. */
    async visit(path: string, ...expected: (string | RegExp)[]) {
      await page.evaluate((path) => history.pushState(null, '', path), path)
      await shows(...expected)
      await page.locator('.loading').first().waitFor({ state: 'detached' })
    },
    card: (title: string) => page.locator('.card', { has: page.getByRole('heading', { name: title, exact: true }) }),
    hasState: (state: string, timeout?: number) =>
      page.locator('.headline .badge', { hasText: state }).waitFor({ timeout }),
    press: (name: string) => page.getByRole('button', { name, exact: true }).click(),
    /** Words that are drawn on two lines. Hashes, long numbers and source code may be. */
    brokenWords: () =>
      page.evaluate(() => {
        const broken = []
        const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
        for (let node; (node = walker.nextNode());) {
          if (node.parentElement.closest('.source, .long, .id')) continue
          for (const { 0: word, index } of node.data.matchAll(/\b[a-z]{2,20}\b/gi)) {
            const range = new Range()
            range.setStart(node, index)
            range.setEnd(node, index + word.length)
            if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(word)
          }
        }
        return broken
      }),
    /** Nothing serious by axe, nothing wider than the window, and a clean console. */
    async isSound() {
      const serious = await seriousFindings(page)
      const found = await page.evaluate(() => {
        const { scrollWidth, clientWidth } = document.documentElement
        const clipped = [...document.querySelectorAll('.card')].filter(
          (card) => card.scrollWidth > card.clientWidth + 1,
        )
        return [
          ...(scrollWidth > clientWidth ? ['wider than the window'] : []),
          ...clipped.map((card) => `clipped: ${card.innerText.slice(0, 40)}`),
        ]
      })
      expect([...serious, ...found, ...problems].map((problem) => `${page.url()} ${problem}`)).toEqual([])
    },
  }
}
