import { QueryClientProvider } from '@tanstack/react-query'
import { createRoot } from 'react-dom/client'
import { App } from './app.js'
import { answers } from './node/ask.js'

createRoot(document.getElementById('root')!).render(
  <QueryClientProvider client={answers}>
    <App />
  </QueryClientProvider>,
)
